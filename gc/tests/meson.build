# One suite for every heap and object model. Each program compiles the collector itself, as one
# file, so that the sanitizers see it and a clash of static names shows.

gc_test_types = files('types.c')
gc_test_headers = files('model.h', 'mutator.h', 'suites.h', 'test_host.h', 'types.h')
gc_model_sources = gc_test_types + files('model.c', 'mutator.c', 'test_host.c')
gc_suite_sources = gc_model_sources + files(
  'suites.c',
  'test_budget.c',
  'test_compaction.c',
  'test_description.c',
  'test_inspection.c',
  'test_interface.c',
  'test_lifetime.c',
  'test_memory.c',
  'test_mutator.c',
  'test_room.c',
  'test_roots.c',
)

# A card table and a directory this small make distant addresses share their entries.
gc_test_args = ['-DRGC_CARD_BITS=12', '-DRGC_DIRECTORY_BITS=1']
gc_one_file = ['unity=on', 'unity_size=100', 'optimization=1']
gc_thread_sanitizer_dep = declare_dependency(
  compile_args: '-fsanitize=thread',
  link_args: '-fsanitize=thread',
)

foreach heap, heap_args : gc_heap_args
  foreach objects, objects_args : gc_objects_args
    name = '@0@-@1@'.format(heap, objects)
    args = heap_args + objects_args + gc_test_args
    collector = static_library('gc-' + name, gc_core_sources, gc_heap_sources[heap],
      c_args: args,
      include_directories: gc_include,
      dependencies: sanitizers_dep,
      override_options: gc_one_file,
    )
    test(name, executable(name, gc_suite_sources,
      c_args: args,
      include_directories: gc_include,
      link_with: collector,
      dependencies: [testing_dep, sanitizers_dep],
      # File by file once, which gives clang-tidy its flags.
      override_options: name == 'blocks-method-table' ? ['optimization=1'] : gc_one_file,
    ), suite: 'gc', timeout: 300)
    if objects != 'method-table'
      continue
    endif
    watched = static_library('gc-races-' + heap, gc_core_sources, gc_heap_sources[heap],
      c_args: args,
      include_directories: gc_include,
      dependencies: gc_thread_sanitizer_dep,
      override_options: gc_one_file,
    )
    foreach kind, build : {'threads-': [collector, sanitizers_dep],
                           'races-': [watched, gc_thread_sanitizer_dep]}
      test(kind + heap, executable(kind + heap, 'test_threads.c', gc_test_types, gc_posix_sources,
        c_args: args,
        include_directories: gc_include,
        link_with: build[0],
        dependencies: [testing_dep, build[1], threads_dep],
        override_options: 'optimization=1',
      ), suite: 'gc', timeout: 300)
    endforeach
  endforeach
endforeach

test('policy', executable('policy', 'test_policy.c', '../cycle/policy.c',
  include_directories: gc_include,
  dependencies: [testing_dep, sanitizers_dep],
), suite: 'gc')

# Without sanitizers, whose own memory would hide what is resident.
test('posix-pages', executable('posix-pages', 'test_posix_pages.c', gc_test_types,
  dependencies: [testing_dep, gc_dep],
), suite: 'gc')

# As a user builds it, since it is the optimiser that decides what stays in registers.
if host_machine.cpu_family() == 'x86_64'
  test('interleaving', executable('interleaving', 'test_interleaving.c', 'test_host.c',
    gc_test_types,
    c_args: gc_test_args,
    include_directories: gc_include,
    link_with: static_library('gc-interleaved', gc_core_sources, gc_heap_sources['blocks'],
      c_args: gc_test_args,
      include_directories: gc_include,
      override_options: ['unity=on', 'unity_size=100'],
    ),
    dependencies: testing_dep,
  ), suite: 'gc', timeout: 300)
endif

test('switches', python, args: files('test_switches.py'), env: {'PYTHONPATH': python_path},
  suite: 'gc', timeout: 300)

# The small builds have no fast paths. These keep only what the suite itself needs.
gc_small_options = ['unity=on', 'unity_size=100', 'optimization=s']
foreach heap, heap_args : gc_heap_args
  args = heap_args + gc_objects_args['type-id'] + gc_test_args + [
    '-DRGC_MINIMAL=1', '-DRGC_LIFETIME=1', '-DRGC_STATISTICS=1', '-DRGC_DEBUGGING=1',
    '-DRGC_GENERATIONS=@0@'.format(heap == 'blocks' ? 1 : 0),
  ]
  test('small-' + heap, executable('small-' + heap, gc_suite_sources,
    c_args: args,
    include_directories: gc_include,
    link_with: static_library('gc-small-' + heap, gc_core_sources, gc_heap_sources[heap],
      c_args: args,
      include_directories: gc_include,
      override_options: gc_small_options,
    ),
    dependencies: testing_dep,
    override_options: gc_small_options,
  ), suite: 'gc', timeout: 300)
endforeach

# Every other build has this file only inside a unity file, which gives clang-tidy no flags.
static_library('gc-bump-alone', gc_heap_sources['bump'],
  c_args: gc_heap_args['bump'],
  include_directories: gc_include,
  build_by_default: false,
)

if runs_managed_code and host_machine.cpu_family() == 'x86_64'
  # The link drops the rest of these files, and with it all that they need of a kernel.
  test('rendezvous', executable('rendezvous', 'test_rendezvous.c',
    '../hosts/kernel/hijack.c', '../hosts/kernel/interrupts.c', '../hosts/kernel/rest.c',
    '../hosts/kernel/state.c', '../hosts/kernel/transitions.c',
    c_args: '-ffunction-sections',
    link_args: '-Wl,--gc-sections',
    include_directories: gc_include,
    dependencies: [testing_dep, stackwalk_dep],
  ), suite: 'kernel')

  subdir('kernel')

  # ILC's code on the collector, with no runtime. The script compiles its own C, for each CPU.
  static_library('gc-managed-driver', 'managed/driver.c', 'managed/throwing.c',
    'managed/without_barriers.c',
    dependencies: gc_dep,
  )
  foreach cpu : ['x64', 'arm64']
    test('managed-' + cpu, python,
      args: [files('managed/test_managed.py'), cpu, meson.current_build_dir() / 'managed-' + cpu],
      suite: 'gc',
      timeout: 900,
      priority: 1,
    )
  endforeach
endif

# For clang-tidy's flags; test_switches.py compiles it itself.
static_library('gc-switches', 'switches.c',
  c_args: gc_objects_args['type-id'],
  include_directories: gc_include,
  build_by_default: false,
)
