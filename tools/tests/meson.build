sanitized_tool = static_library('tool-sanitized', tool_sources,
                                dependencies: [tool_deps, sanitizers_dep],
                                include_directories: tool_settings['include_directories'],
                                c_args: tool_settings['c_args'], override_options: ['optimization=0'])
sanitized_settings = tool_settings + {
  'link_with': [sanitized_tool, sanitized_stackwalk, sanitized_gcinfo],
  'dependencies': [tool_deps, sanitizers_dep],
  'override_options': ['optimization=0'],
}
sanitized_dump = executable('gcinfo-dump-sanitized', dump_sources, kwargs: sanitized_settings)
sanitized_heap = executable('rigel-heap-sanitized', heap_sources, kwargs: sanitized_settings)

tool_test_environment = {
  'GCINFO_DUMP': gcinfo_dump.full_path(),
  'GCINFO_DUMP_SANITIZED': sanitized_dump.full_path(),
  'RIGEL_HEAP': rigel_heap.full_path(),
  'RIGEL_HEAP_SANITIZED': sanitized_heap.full_path(),
  'RIGEL_PACKAGE_OBJECTS': meson.project_build_root() / 'gc' / 'hosts' / 'nativeaot',
  'PYTHONPATH': fixtures_dir,
}

foreach name : ['real_programs', 'cores', 'mutations',
                'dump', 'addresses', 'backtraces', 'bad_files',
                'command_line', 'containers', 'limits', 'names', 'reports', 'verify', 'views']
  test(name.replace('_', '-'), python, args: [files('test_@0@.py'.format(name))], suite: 'tools',
       env: tool_test_environment, timeout: 600,
       depends: [gcinfo_dump, sanitized_dump, rigel_heap, sanitized_heap,
                 name == 'cores' ? get_variable('package_objects', []) : []])
endforeach

# The test `cores` compiles it. It is listed for clang-tidy's sake.
static_library('print-roots', 'programs/print_roots.c', build_by_default: false)
