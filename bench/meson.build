executable('settle-bench', 'bench.c', include_directories: private_headers, link_with: core, dependencies: libraries)
executable('settle-bench-steps', 'steps.c', include_directories: private_headers, link_with: core, dependencies: libraries)
