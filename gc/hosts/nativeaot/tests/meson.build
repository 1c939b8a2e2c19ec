if not is_variable('package_objects')
  subdir_done()
endif

hosted = {
  'env': {'RIGEL_PACKAGE_OBJECTS': meson.current_build_dir() / '..'},
  'depends': package_objects,
  'suite': 'hosted',
  'timeout': 1800,
}
foreach release : ['8', '9', '10', '11']
  foreach cpu : ['x64', 'arm64']
    test('behaviour-net@0@-@1@'.format(release, cpu), python,
      args: [files('test_behaviour.py'), release, cpu, 'dynamic'],
      kwargs: hosted,
    )
  endforeach
endforeach
test('behaviour-static', python, args: [files('test_behaviour.py'), '10', 'x64', 'static'],
  kwargs: hosted)
foreach name : ['package', 'runtimes', 'programs']
  test(name, python,
    args: files('test_@0@.py'.format(name)),
    kwargs: hosted,
    priority: 1,
  )
endforeach
