# `run` builds the kernel for its targets. Here its C and the Cosmos glue are only compiled, as far
# as this machine's compiler can.
if runs_managed_code
  static_library('kernel-examples',
    'machine/host.c', 'machine/memory.c', 'machine/threads.c', 'machine/unwind.c',
    '../cosmos/rigel_cosmos.c',
    host_machine.cpu_family() == 'x86_64' ? 'machine/x64.c' : 'machine/arm64.c',
    c_args: freestanding_args,
    dependencies: dropin_headers_dep,
  )
endif

foreach cpu : ['x64', 'arm64']
  boot = [files('tests/boot.py'), cpu, meson.current_build_dir(),
          get_variable('gcinfo_dump', disabler())]
  test('kernel-' + cpu, python, args: [boot, 'InTurn'], suite: 'kernel', timeout: 900)
  # Its two CPUs spin while they wait for each other, so they need the machine to themselves.
  test('kernel-parallel-' + cpu, python, args: [boot, 'Parallel'], suite: 'kernel', timeout: 900,
    is_parallel: false)
endforeach
