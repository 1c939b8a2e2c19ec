if not is_variable('package_objects')
  subdir_done()
endif

hosted = {
  'env': {'RIGEL_PACKAGE_OBJECTS': meson.current_build_dir() / '..'},
  'depends': package_objects,
  'suite': 'hosted',
  'timeout': 1800,
}
foreach target : [['10', 'x64'], ['9', 'x64'], ['8', 'x64'], ['10', 'arm64']]
  test('behaviour-net@0@-@1@'.format(target[0], target[1]), python,
    args: [files('test_behaviour.py'), target],
    kwargs: hosted,
  )
endforeach
foreach name : ['package', 'runtimes', 'programs']
  test(name, python,
    args: files('test_@0@.py'.format(name)),
    kwargs: hosted,
    priority: 1,
  )
endforeach
