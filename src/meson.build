# Every .c file under src/ is built, so a new one needs no entry here. tools/build notices it.
list = 'cd "$0" && find * -name "*.c" | LC_ALL=C sort'
sources = []
cli_sources = []
mpi_sources = files('cli/arguments.c', 'cli/session.c', 'cli/terminal.c')
foreach name : run_command('sh', '-c', list, meson.current_source_dir(), check: true).stdout().split()
  if name.startswith('cli/')
    cli_sources += files(name)
  elif name.startswith('mpi/')
    mpi_sources += files(name)
  else
    sources += files(name)
  endif
endforeach

core = static_library(
  'settle_core',
  sources,
  include_directories: private_headers,
  dependencies: libraries,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
