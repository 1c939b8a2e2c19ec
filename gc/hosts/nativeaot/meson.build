# The package holds objects for two CPUs, so a script compiles them, with clang.
run_target('nupkg', command: [files('nupkg.py'), meson.project_build_root()])
