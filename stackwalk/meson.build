stackwalk_include = include_directories('include')

stackwalk_sources = files(
  'src/cache/cache.c',
  'src/cache/cache_entry.c',
  'src/cpu/arm64_code.c',
  'src/cpu/x64_code.c',
  'src/cpu/x64_encoding.c',
  'src/cpu/x64_instruction.c',
  'src/frames/caller.c',
  'src/frames/conservative.c',
  'src/frames/context.c',
  'src/frames/managed_frame.c',
  'src/frames/native_frame.c',
  'src/frames/transition.c',
  'src/runtime/signal.c',
  'src/runtime/stock.c',
  'src/runtime/stock_defects.c',
  'src/runtime/stock_layouts.c',
  'src/runtime/stock_thunks.c',
  'src/shadow/shadow.c',
  'src/unwind/compact.c',
  'src/unwind/dwarf.c',
  'src/unwind/foreign.c',
  'src/unwind/rule.c',
  'src/unwind/windows_arm64.c',
  'src/unwind/windows_x64.c',
  'src/walk/hijack.c',
  'src/walk/program.c',
  'src/walk/walk.c',
  'src/walk/walker.c',
)
# For a program that compiles `stackwalk_sources` itself.
stackwalk_source_includes = [stackwalk_include, gcinfo_include]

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
