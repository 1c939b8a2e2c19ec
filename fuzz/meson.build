# libFuzzer targets, which take clang. fuzz/run builds them in a build folder of its own.

foreach suite, targets : {
  'gcinfo': ['blob', 'tables'],
  'stackwalk': ['walker'],
  'gc': ['blocks', 'segments'],
  'tools': ['file', 'names', 'core'],
}
  test('fuzz-' + suite, python, args: [files('run'), '--quick', targets], suite: suite,
    timeout: 600)
endforeach

if cc.get_id() != 'clang' or not is_variable('gcinfo_dump')
  subdir_done()
endif

fuzzing_dep = declare_dependency(
  compile_args: ['-fsanitize=fuzzer-no-link', '-D_GNU_SOURCE', '-gline-tables-only'],
  link_args: '-fsanitize=fuzzer-no-link',
  include_directories: stackwalk_source_includes,
  dependencies: sanitizers_dep,
)
fuzzed_libraries = static_library('fuzzed-libraries', gcinfo_sources, stackwalk_sources,
  dependencies: fuzzing_dep,
  build_by_default: false,
)
fuzz_fixtures = static_library('fuzz-fixtures', dependencies: fixtures_dep, build_by_default: false)
fuzz_settings = {
  'dependencies': [fuzzing_dep, fixtures_dep.partial_dependency(compile_args: true, includes: true)],
  'link_with': [fuzzed_libraries, fuzz_fixtures],
  'link_args': '-fsanitize=fuzzer',
  'build_by_default': false,
}

executable('seeds', 'seeds.c', c_args: '-D_GNU_SOURCE',
  dependencies: [sanitizers_dep, fixtures_dep.partial_dependency(compile_args: true, includes: true)],
  link_with: [fuzzed_libraries, fuzz_fixtures],
  build_by_default: false,
)

foreach name : ['blob', 'tables', 'walker']
  executable(name, name + '.c', kwargs: fuzz_settings)
endforeach

foreach heap, objects : {'blocks': 'method-table', 'segments': 'type-id'}
  executable(heap, 'collector.c', gc_core_sources, gc_heap_sources[heap], gc_model_sources,
    c_args: gc_heap_args[heap] + gc_objects_args[objects] + gc_test_args,
    include_directories: [gc_include, include_directories('no_check', '../gc/tests', '../testing')],
    kwargs: fuzz_settings,
  )
endforeach

fuzzed_tool = static_library('fuzzed-tool', tool_sources, dump_sources,
  c_args: [tool_settings['c_args'], '-Dmain=tool_main', '-Wno-missing-prototypes'],
  include_directories: tool_settings['include_directories'],
  dependencies: [fuzzing_dep, tool_deps],
  build_by_default: false,
)
fuzzed_heap_tool = static_library('fuzzed-heap-tool', heap_sources,
  c_args: [tool_settings['c_args'], '-Dmain=heap_main', '-Wno-missing-prototypes'],
  include_directories: tool_settings['include_directories'],
  dependencies: [fuzzing_dep, tool_deps],
  build_by_default: false,
)
tool_wraps = []
foreach name : ['exit', 'free', 'allocate_zeroed', 'grow_array', 'keep_zeroed', 'map_file']
  tool_wraps += '-Wl,--wrap=' + name
endforeach
foreach name : ['file', 'names', 'core']
  executable(name, name + '.c', 'tool.c',
    include_directories: tool_settings['include_directories'],
    link_args: [tool_wraps, fuzz_settings['link_args']],
    link_language: 'cpp',
    link_with: [fuzzed_heap_tool, fuzzed_tool, fuzz_settings['link_with']],
    dependencies: [fuzz_settings['dependencies'], tool_deps],
    build_by_default: false,
  )
endforeach
