# With Rigel configured as -Dgc_objects=type-id, dependency('rigel-gc') would replace all but list.c.
collector_example = executable('list', 'list.c',
  gc_core_sources, gc_heap_sources['blocks'], gc_posix_sources,
  c_args: gc_objects_args['type-id'],
  include_directories: gc_include,
  dependencies: threads_dep,
  override_options: 'optimization=1',
)
test('example', collector_example, suite: 'gc')
