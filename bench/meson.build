executable('settle-bench', 'bench.c', include_directories: private_headers, link_with: core, dependencies: libraries)
