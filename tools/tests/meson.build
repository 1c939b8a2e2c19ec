sanitized_dump = executable('gcinfo-dump-sanitized', tool_sources, dump_sources,
                            link_with: [sanitized_stackwalk, sanitized_gcinfo],
                            dependencies: [tool_deps, sanitizers_dep],
                            override_options: ['optimization=0'], kwargs: tool_settings)

tool_test_environment = {
  'GCINFO_DUMP': gcinfo_dump.full_path(),
  'GCINFO_DUMP_SANITIZED': sanitized_dump.full_path(),
  'PYTHONPATH': fixtures_dir,
}

foreach name : ['real_programs', 'mutations', 'dump', 'addresses', 'backtraces', 'bad_files',
                'command_line', 'containers', 'limits', 'names', 'reports', 'verify', 'views']
  test(name.replace('_', '-'), python, args: [files('test_@0@.py'.format(name))], suite: 'tools',
       env: tool_test_environment, depends: [gcinfo_dump, sanitized_dump], timeout: 600)
endforeach
