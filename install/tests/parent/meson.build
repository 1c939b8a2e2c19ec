# A project that embeds Rigel. test_subproject.py adds the wrap and the examples' files.
project('parent', 'c', default_options: ['c_std=c99', 'warning_level=3', 'werror=true'])

if host_machine.system() == 'none'
  static_library('kernel', 'kernel.c', dependencies: dependency('rigel-gc'))
  subdir_done()
endif

link_args = '-Wl,--eh-frame-hdr,-z,nostart-stop-gc,--gc-sections'
executable('walker', 'host.c', objects: 'walker.o', link_args: link_args,
  dependencies: dependency('rigel-stackwalk'),
)
executable('managed', 'main.c', objects: 'managed.o', link_args: link_args,
  dependencies: dependency('rigel-gc'),
)
