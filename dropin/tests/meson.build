foreach name : ['compile', 'binding']
  test('dropin-' + name, python,
    args: [files('test_' + name + '.py')],
    env: {'RIGEL_DROPIN': meson.current_build_dir() / '..', 'PYTHONPATH': fixtures_dir},
    depends: dropin,
    suite: 'kernel',
    timeout: 600,
  )
endforeach
