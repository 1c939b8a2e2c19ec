gcinfo_include = include_directories('include')

gcinfo_sources = files(
  'src/blob/changes.c',
  'src/blob/check.c',
  'src/blob/list.c',
  'src/blob/live.c',
  'src/blob/outline.c',
  'src/blob/slot_table.c',
  'src/images/eh_frame.c',
  'src/images/elf.c',
  'src/images/image.c',
  'src/images/index.c',
  'src/images/loaded_elf.c',
  'src/images/macho.c',
  'src/images/module.c',
  'src/images/pe.c',
  'src/images/pe_code.c',
  'src/images/pe_record.c',
  'src/images/unwind_info.c',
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
