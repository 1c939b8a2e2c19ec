# The kernel drop-in, in a process that stands in for a machine.
kernel_host_tests = static_library('kernel-host-tests', dropin[2],
  'mock_machine.c', 'suites.c', 'test_starting.c', 'test_stopping.c', 'test_system_gc.c',
  c_args: ['-DRGC_ABI_THREAD=RGC_ABI_THREAD_IN_CPU', '-DRGC_ABI_GS_OFFSET=24'],
  include_directories: gc_include,
  dependencies: [testing_dep, dropin_headers_dep],
)
test('kernel-host', python,
  args: [files('run.py'), kernel_host_tests, meson.current_build_dir()],
  env: {'PYTHONPATH': python_path},
  suite: 'kernel',
  timeout: 300,
)
