sanitized_dump = executable('gcinfo-dump-sanitized', tool_sources, gcinfo_sources,
                            dependencies: [tool_deps, sanitizers_dep],
                            override_options: ['optimization=0'], kwargs: tool_settings)

tool_test_environment = {
  'GCINFO_DUMP': gcinfo_dump.full_path(),
  'GCINFO_DUMP_SANITIZED': sanitized_dump.full_path(),
  'PYTHONPATH': fixtures_dir,
}

foreach name : ['addresses', 'bad_files', 'command_line', 'dump', 'mutations', 'real_programs']
  test(name.replace('_', '-'), python, args: [files('test_@0@.py'.format(name))], suite: 'tools',
       env: tool_test_environment, depends: [gcinfo_dump, sanitized_dump], timeout: 600)
endforeach
