python = import('python').find_installation(pure: false)
package = python.get_install_dir() / 'settle'

headers = meson.project_source_root() / 'include'
custom_target(
  output: '_parsed.py',
  command: [python, files('settle/_headers.py'), headers, '@OUTPUT@'],
  depend_files: run_command('find', headers, '-name', '*.h', check: true).stdout().strip().split('\n'),
  install: true,
  install_dir: package,
)
shared_module('settle', link_whole: core, dependencies: libraries, install: true, install_dir: package)
install_subdir('settle', install_dir: python.get_install_dir(), exclude_directories: '__pycache__')
install_subdir(meson.project_source_root() / 'kernels.cl.d', install_dir: package)
