stackwalk_include = include_directories('include')

stackwalk_sources = files(
  'src/arm64_code.c',
  'src/cache.c',
  'src/cache_entry.c',
  'src/caller.c',
  'src/compact.c',
  'src/conservative.c',
  'src/context.c',
  'src/dwarf.c',
  'src/hijack.c',
  'src/managed_frame.c',
  'src/native_frame.c',
  'src/program.c',
  'src/rule.c',
  'src/shadow.c',
  'src/signal.c',
  'src/stock.c',
  'src/stock_layouts.c',
  'src/transition.c',
  'src/walk.c',
  'src/walker.c',
  'src/windows_arm64.c',
  'src/windows_x64.c',
  'src/x64_code.c',
  'src/x64_instruction.c',
)
# For a program that compiles `stackwalk_sources` itself.
stackwalk_source_includes = [stackwalk_include, gcinfo_include, gcinfo_private_include]

stackwalk_static = static_library('rigel-stackwalk', stackwalk_sources,
  include_directories: stackwalk_source_includes,
  c_args: freestanding_args + direct_call_args,
  install: true,
)
stackwalk_dep = declare_dependency(
  link_with: stackwalk_static,
  include_directories: stackwalk_include,
  dependencies: gcinfo_dep,
)
meson.override_dependency('rigel-stackwalk', stackwalk_dep)
