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

gcinfo_libraries = both_libraries('rigel-gcinfo', gcinfo_sources,
  include_directories: gcinfo_include,
  # Packing the reader's fields into vector registers slows decoding.
  c_args: [freestanding_args, '-fno-tree-vectorize',
    cc.get_supported_arguments('-fno-semantic-interposition')],
  version: meson.project_version(),
  install: true,
)
gcinfo_dep = declare_dependency(
  link_with: gcinfo_libraries.get_static_lib(),
  include_directories: gcinfo_include,
)
meson.override_dependency('rigel-gcinfo', gcinfo_dep)

install_subdir('include/rigel', install_dir: get_option('includedir'))
pkgconfig.generate(gcinfo_libraries,
  name: 'rigel-gcinfo',
  description: 'NativeAOT GCInfo decoder and method table',
)
