# The tests compile this against the installed drop-in. Here it is only checked.
static_library('dropin-host', 'dropin_host.c', dependencies: dropin_headers_dep)

foreach name : ['installed', 'subproject']
  test(name, python,
    args: [files('test_@0@.py'.format(name))],
    env: {'PYTHONPATH': python_path, 'RIGEL_VERSION': meson.project_version()},
    suite: 'install',
    timeout: 900,
    priority: 1,
  )
endforeach
