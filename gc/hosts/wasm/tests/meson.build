# Meson builds for one machine, so clang is called directly. Each module is built for its test.

wasm_clang = find_program('clang-19', required: tests_option, disabler: true)
node = find_program(meson.project_source_root() / 'scripts/node')

wasm_dropin = dropin[6]
wasm_args = ['@' + meson.current_source_dir() / 'compiler_flags.txt', '-nostdlib', '-Wl,--no-entry']

test_args = wasm_args + ['-O1', '-ffreestanding', '-Wl,-z,stack-size=1048576', '-DRGC_THREADS=0']
test_args += gc_objects_args['type-id']
foreach folder : ['gc/hosts/wasm/tests/support', 'testing', 'gc/include', 'stackwalk/include']
  test_args += '-I' + meson.project_source_root() / folder
endforeach

# The drop-in's own choices, for the files that include the collector's headers and not its one.
with_dropin = ['-include', meson.project_source_root() / 'dropin/wasm_defaults.h']

libc = ['support/libc.c', '../../../../testing/seeded.c']

# Each module's sources, and its arguments.
modules = {'wasm32-malloc': [
  ['test_malloc.c', gc_test_types, wasm_dropin],
  [with_dropin, '--target=wasm32', '-L/usr/lib/wasm32-wasi', '-lc'],
]}
foreach name, choice : {'blocks': [], 'generations': '-DRGC_GENERATIONS=1',
                        'segments': gc_heap_args['segments'],
                        'bump': gc_heap_args['bump']}
  modules += {'wasm32-minimal-' + name: [
    ['test_minimal.c', 'linear_memory.c', gc_test_types, wasm_dropin, libc],
    [with_dropin, '--target=wasm32', '-Oz', '-DRGC_MINIMAL=1', choice],
  ]}
endforeach
# 12 GiB is what linear_memory.c expects of wasm64.
foreach target, limit : {'wasm32': [], 'wasm64': '-Wl,--max-memory=12884901888'}
  args = ['--target=' + target, limit]
  modules += {target + '-shadow': [
    [shadow_test_source, '../../../../stackwalk/src/shadow/shadow.c', '../pages.c',
     'support/no_collector.c', libc],
    args,
  ]}
  foreach heap, heap_args : gc_heap_args
    modules += {target + '-host-' + heap: [
      ['test_wasm_host.c', 'linear_memory.c', gc_test_types, wasm_dropin, libc],
      [with_dropin, args, heap_args],
    ]}
    if heap != 'bump'
      modules += {target + '-collector-' + heap: [
        [gc_suite_sources, gc_core_sources, gc_heap_sources[heap], '../pages.c', libc],
        [args, heap_args, gc_test_args],
      ]}
    endif
  endforeach
endforeach

foreach name, parts : modules
  # The drop-in changes with any of the collector's headers.
  module = custom_target(name,
    input: [parts[0], 'support/check.c'],
    output: name + '.wasm',
    depends: dropin,
    depend_files: gc_test_headers + files('compiler_flags.txt', 'support/check.h'),
    command: [wasm_clang, test_args, '@INPUT@', parts[1], '-o', '@OUTPUT@'],
  )
  foreach ending, stress : name.contains('collector') ? {'': '0', '-stress': '1'} : {'': '0'}
    test(name + ending, node,
      args: [files('run_tests.mjs'), module],
      env: {'RIGEL_STRESS': stress},
      suite: 'wasm',
      timeout: 300,
    )
  endforeach
endforeach
