# Built only when bench/run asks for them.

foreach heap : ['blocks', 'segments']
  args = gc_heap_args[heap] + gc_objects_args['method-table']
  collector = static_library('collect-' + heap,
    gc_core_sources, gc_heap_sources[heap], gc_posix_sources,
    c_args: args + direct_call_args,
    include_directories: gc_include,
    build_by_default: false,
  )
  foreach name, source : {heap: 'workloads.c', heap + '-scaling': 'scaling.c'}
    executable(name, source,
      c_args: args,
      include_directories: gc_include,
      link_with: collector,
      dependencies: threads_dep,
      build_by_default: false,
    )
  endforeach
endforeach

boehm_dep = dependency('bdw-gc', required: false)
if boehm_dep.found()
  foreach name, tuned : {'boehm-default': 0, 'boehm-tuned': 1}
    executable(name, 'workloads.c',
      c_args: '-DBOEHM_TUNED=@0@'.format(tuned),
      dependencies: [boehm_dep, threads_dep],
      build_by_default: false,
    )
  endforeach
endif
