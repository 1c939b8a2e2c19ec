# The heap and the object model are chosen at compile time. Hosts, tests and benchmarks that need
# another choice than the installed library's compile the sources below with their own arguments.

gc_include = include_directories('include', '../stackwalk/include')

gc_core_sources = files(
  'pages/pages.c',
  'pages/reserve.c',
  'pages/zeroing.c',
  'barrier/move.c',
  'trace/crew.c',
  'trace/marker.c',
  'trace/remembered_set.c',
  'trace/tracer.c',
  'trace/work_list.c',
  'lifetime/entries.c',
  'lifetime/ephemerons.c',
  'lifetime/finalizers.c',
  'lifetime/rules.c',
  'lifetime/table.c',
  'cycle/allocation.c',
  'cycle/budget.c',
  'cycle/collection.c',
  'cycle/compaction.c',
  'cycle/description.c',
  'cycle/frozen.c',
  'cycle/handles.c',
  'cycle/heap.c',
  'cycle/inspection.c',
  'cycle/mutators.c',
  'cycle/policy.c',
  'cycle/roots.c',
  'cycle/statistics.c',
  'cycle/triggers.c',
  'cycle/verifier.c',
)
gc_heap_sources = {
  'blocks': files(
    'spaces/blocks/buffers.c',
    'spaces/blocks/check.c',
    'spaces/blocks/classes.c',
    'spaces/blocks/dirty_blocks.c',
    'spaces/blocks/discarding.c',
    'spaces/blocks/evacuation.c',
    'spaces/blocks/marking.c',
    'spaces/blocks/pool.c',
    'spaces/blocks/runs.c',
    'spaces/blocks/sweep.c',
    'spaces/blocks/zones.c',
  ),
  'segments': files(
    'spaces/segments/allocation.c',
    'spaces/segments/collection.c',
    'spaces/segments/table.c',
  ),
  'bump': files('spaces/bump/bump.c'),
}
gc_heap_args = {
  'blocks': ['-DRGC_HEAP=RGC_HEAP_BLOCKS'],
  'segments': ['-DRGC_HEAP=RGC_HEAP_SEGMENTS'],
  'bump': ['-DRGC_HEAP=RGC_HEAP_BUMP'],
}
gc_objects_args = {
  'method-table': ['-DRGC_OBJECTS=RGC_OBJECTS_METHOD_TABLE'],
  'type-id': ['-DRGC_OBJECTS=RGC_OBJECTS_TYPE_ID'],
}

gc_posix_sources = files(
  'hosts/posix/helpers.c',
  'hosts/posix/own_threads.c',
  'hosts/posix/pages.c',
  'hosts/posix/world.c',
)
has_posix_host = host_machine.system() == 'linux'
threads_dep = has_posix_host ? dependency('threads') : declare_dependency()

# What ILC's code calls; the second list is for hosts with no .NET runtime.
gc_abi_sources = files('abi/allocators.c', 'abi/barriers.c', 'abi/bulk_move.c')
gc_abi_entry_sources = files('abi/entries.c', 'abi/statics.c')
# System.GC and thread scanning, for every host that runs C#.
gc_dotnet_sources = files(
  'dotnet/stacks/scan.c',
  'dotnet/system/answers.c',
  'dotnet/system/frozen.c',
  'dotnet/system/hard_limit.c',
  'dotnet/system/heap.c',
  'dotnet/system/history.c',
  'dotnet/system/modes.c',
  'dotnet/system/regions.c',
  'dotnet/system/start.c',
)
gc_dotnet_process_sources = files('dotnet/stacks/program.c')
# What a host adds to those where there is no .NET runtime.
gc_dotnet_bare_sources = files(
  'dotnet/stacks/stubs.c',
  'dotnet/exports/objects.c',
  'dotnet/exports/queries.c',
  'dotnet/exports/settings.c',
  'dotnet/exports/weak_references.c',
)
gc_managed_sources = [
  gc_abi_sources, gc_abi_entry_sources, gc_dotnet_sources, gc_dotnet_process_sources,
  gc_dotnet_bare_sources, files('hosts/posix/managed.c'),
]
# Kernels take this host from the drop-in.
gc_kernel_sources = files(
  'hosts/kernel/cpu.c',
  'hosts/kernel/critical.c',
  'hosts/kernel/finalizers.c',
  'hosts/kernel/hijack.c',
  'hosts/kernel/interrupts.c',
  'hosts/kernel/lock.c',
  'hosts/kernel/rest.c',
  'hosts/kernel/roots.c',
  'hosts/kernel/start.c',
  'hosts/kernel/state.c',
  'hosts/kernel/transitions.c',
  'hosts/kernel/world.c',
)
runs_managed_code = (has_posix_host and get_option('gc_objects') == 'method-table'
  and host_machine.cpu_family() in ['x86_64', 'aarch64'])

# Only for the compiler's warnings, the linters and the test of the layers.
if runs_managed_code
  gc_kernel_host = static_library('kernel-host', gc_kernel_sources,
    c_args: freestanding_args + '-DRGC_ABI_THREAD=RGC_ABI_THREAD_IN_CPU',
    include_directories: [gc_include, gcinfo_include],
    build_by_default: false,
  )
endif

gc_args = gc_heap_args[get_option('gc_heap')] + gc_objects_args[get_option('gc_objects')]
gc_core = static_library('gc-core', gc_core_sources, gc_heap_sources[get_option('gc_heap')],
  c_args: gc_args + freestanding_args + direct_call_args,
  include_directories: gc_include,
)

# A program takes from the archive only what it leaves undefined, so it can be its own host.
gc_library = static_library('rigel-gc',
  has_posix_host ? gc_posix_sources : [],
  runs_managed_code ? gc_managed_sources : [],
  c_args: gc_args,
  include_directories: [gc_include, gcinfo_include],
  objects: gc_core.extract_all_objects(recursive: false),
  dependencies: threads_dep,
  install: true,
)
gc_dep = declare_dependency(
  compile_args: gc_args,
  include_directories: gc_include,
  link_with: gc_library,
  dependencies: [threads_dep, stackwalk_dep],
)
meson.override_dependency('rigel-gc', gc_dep)
