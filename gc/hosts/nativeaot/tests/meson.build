# Only for the compiler's warnings, and to give the linters their flags.
if runs_managed_code
  static_library('nativeaot-host',
    files(
      '../allocation.c', '../bulk_move.c', '../compare.c', '../handle_interface.c',
      '../heap_interface.c', '../history.c', '../modes.c', '../roots.c', '../settings.c',
      '../spare_chunks.c', '../start.c', '../world.c',
    ),
    include_directories: [gc_include, gcinfo_include],
  )
endif

foreach target : [['10', 'x64'], ['9', 'x64'], ['8', 'x64'], ['10', 'arm64']]
  test('behaviour-net@0@-@1@'.format(target[0], target[1]), python,
    args: [files('test_behaviour.py'), target],
    suite: 'hosted',
    timeout: 1800,
  )
endforeach
foreach name : ['package', 'runtimes', 'programs']
  test(name, python,
    args: files('test_@0@.py'.format(name)),
    suite: 'hosted',
    timeout: 1800,
    priority: 1,
  )
endforeach
