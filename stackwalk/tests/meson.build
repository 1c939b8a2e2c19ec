sanitized_stackwalk = static_library('stackwalk-sanitized', stackwalk_sources,
  include_directories: stackwalk_source_includes,
  dependencies: sanitizers_dep,
  override_options: 'optimization=1',
)
sanitized_stackwalk_dep = declare_dependency(
  link_with: [sanitized_stackwalk, sanitized_gcinfo],
  include_directories: [stackwalk_include, gcinfo_include],
  dependencies: [testing_dep, fixtures_dep, sanitizers_dep],
)

unicorn_dep = dependency('unicorn', version: '>=2', include_type: 'system', required: tests_option,
  disabler: true)
machine_library = static_library('machine',
  'support/emulator.c', 'support/heap.c', 'support/machine.c', 'support/scanning.c',
  'support/stopping.c',
  dependencies: [unicorn_dep, sanitized_stackwalk_dep.partial_dependency(
    compile_args: true, includes: true)],
)
# Scripts compile these for other targets. Here they are only checked.
static_library('frames', 'program/frames.c', 'native_shapes.c')

foreach name : ['stepping', 'walks', 'hosts', 'damage', 'threads']
  program = executable('test_' + name, 'test_' + name + '.c',
    link_with: machine_library,
    dependencies: [sanitized_stackwalk_dep, unicorn_dep],
  )
  test(name, python,
    args: [files('with_programs.py'), meson.current_build_dir() / 'programs', program],
    suite: 'stackwalk',
    timeout: 600,
  )
endforeach

foreach name : ['instruction', 'program', 'windows-arm64']
  program = 'test_' + name.underscorify()
  test(name, executable(program, program + '.c', dependencies: sanitized_stackwalk_dep),
    suite: 'stackwalk')
endforeach

print_rules = executable('print_rules', 'print_rules.c', dependencies: [stackwalk_dep, fixtures_dep])
test('tables', python, args: [files('compare_tables.py'), print_rules], suite: 'stackwalk',
  timeout: 300)
foreach cpu : ['x64', 'arm64']
  test('instructions-' + cpu, python, args: [files('compare_instructions.py'), print_rules, cpu],
    suite: 'stackwalk',
    timeout: 300,
  )
endforeach

test('stock-layouts', python,
  args: [files('test_layouts.py'),
         executable('print_layouts', 'print_layouts.c', dependencies: stackwalk_dep)],
  env: {'PYTHONPATH': python_path},
  suite: 'stackwalk',
  timeout: 300,
)

shadow_test_source = files('test_shadow.c')
test('shadow', executable('test_shadow', shadow_test_source, '../src/shadow/shadow.c',
  include_directories: stackwalk_include,
  dependencies: [testing_dep, sanitizers_dep],
), suite: 'stackwalk', timeout: 300)
