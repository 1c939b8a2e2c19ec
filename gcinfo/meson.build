gcinfo_include = include_directories('include')
# The walker's unwinders read their tables with this library's private readers.
gcinfo_private_include = include_directories('src')

gcinfo_sources = files(
  'src/changes.c',
  'src/check.c',
  'src/eh_frame.c',
  'src/elf.c',
  'src/image.c',
  'src/index.c',
  'src/list.c',
  'src/live.c',
  'src/loaded_elf.c',
  'src/macho.c',
  'src/module.c',
  'src/pe.c',
  'src/pe_code.c',
  'src/status.c',
  'src/target.c',
)

gcinfo_static = static_library('rigel-gcinfo', gcinfo_sources,
  include_directories: gcinfo_include,
  # Packing the reader's fields into vector registers slows decoding.
  c_args: [freestanding_args, '-fno-tree-vectorize', direct_call_args],
  install: true,
)
gcinfo_dep = declare_dependency(
  link_with: gcinfo_static,
  include_directories: gcinfo_include,
)
meson.override_dependency('rigel-gcinfo', gcinfo_dep)
