# The kernel drop-in, in a process that stands in for a machine.
foreach name, args : {
  'kernel-host': [],
  'kernel-host-per-cpu': ['-DRGC_ABI_THREAD=RGC_ABI_THREAD_IN_CPU', '-DRGC_ABI_GS_OFFSET=24'],
}
  objects = static_library(name + '-tests', dropin[2],
    'mock_machine.c', 'suites.c', 'test_exhaustion.c', 'test_finalizers.c', 'test_starting.c',
    'test_stopping.c', 'test_system_gc.c',
    # The tests also include headers from the tree, which lack the drop-in's default.
    c_args: args + '-DRGC_CARD_BITS=18',
    include_directories: gc_include,
    dependencies: [testing_dep, dropin_headers_dep],
    override_options: 'optimization=0',
  )
  test(name, python,
    args: [files('run.py'), objects, meson.current_build_dir() / name],
    env: {'PYTHONPATH': python_path},
    suite: 'kernel',
    timeout: 300,
  )
endforeach
