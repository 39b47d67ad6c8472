project(
  'settle',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.63',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'pkgconfig.relocatable=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSETTLE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wconversion', '-Wvla', '-fno-math-errno'),
  language: 'c',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

clblast = dependency('clblast', required: false)
libraries = [
  dependency('OpenCL'),
  clblast.found() ? clblast : cc.find_library('clblast'),
  dependency('libcjson'),
  dependency('libutf8proc'),
  dependency('libxxhash'),
  dependency('zlib'),
  dependency('expat'),
  dependency('libpng'),
  dependency('libjpeg'),
  dependency('threads'),
  cc.find_library('m', required: false),
  cc.find_library('dl', required: false),
]
public_headers = include_directories('include')
private_headers = include_directories('include', 'src', 'kernels.cl.d')

subdir('src')

# Programs in the build tree find the kernels beside them, and see edits at once.
run_command('ln', '-sfn', meson.project_source_root() / 'kernels.cl.d', meson.project_build_root() / 'kernels.cl.d', check: true)

if get_option('wheel')
  subdir('python')
  subdir_done()
endif

libsettle = shared_library('settle', link_whole: core, dependencies: libraries, version: meson.project_version(), install: true)
# The command sees only the public headers. It is linked whole, so that it can be moved alone.
settle = executable('settle', cli_sources, include_directories: [public_headers, include_directories('src')], link_with: core, dependencies: libraries, install: true)

mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
metis = cc.find_library('metis', has_headers: 'metis.h', required: get_option('mpi'))
if mpi.found() and metis.found()
  executable('settle-mpi', mpi_sources, include_directories: private_headers, link_with: core, dependencies: [libraries, mpi, metis], install: true)
endif

install_subdir('include/settle', install_dir: get_option('includedir'))
install_subdir('kernels.cl.d', install_dir: get_option('datadir') / 'settle')
install_subdir('configs', install_dir: get_option('datadir') / 'settle')
install_man('docs/settle.1')
import('pkgconfig').generate(name: 'settle', description: 'Inference in graphical models, decoding of error-correcting codes, and grouping, on any OpenCL device', libraries: ['-L${libdir}', '-lsettle'])

if not get_option('bench').disabled()
  subdir('bench')
endif
cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
