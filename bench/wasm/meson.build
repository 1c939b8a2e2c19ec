test('sizes', python, args: files('sizes.py'), suite: 'wasm', timeout: 120)

# Built only when bench/run asks for them. All have the drop-in's choices and the same compiler.
speed_args = ['-O3', '-flto', '-I' + meson.project_source_root() / 'gc/include',
              '-I' + meson.project_source_root() / 'stackwalk/include',
              '-include', files('../../dropin/wasm_defaults.h')]
headers = files('module.h', '../collect/objects.h', '../collect/workloads.h')

foreach name, choice : {'blocks': [], 'non-generational': '-DRGC_GENERATIONS=0',
                        'segments': gc_heap_args['segments']}
  custom_target(name,
    input: ['module.c', wasm_dropin],
    output: name + '.wasm',
    depend_files: headers,
    command: [wasm_clang, '--target=wasm32', wasm_args, speed_args, choice,
              '-Wl,--export=run_workload,--allow-undefined', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

custom_target('native',
  input: ['native.c', 'module.c', gc_core_sources, gc_heap_sources['blocks'],
          files('../../gc/hosts/wasm/host.c', '../../gc/hosts/posix/pages.c',
                '../../stackwalk/src/shadow/shadow.c')],
  output: 'native',
  depends: dropin,
  depend_files: headers,
  command: [wasm_clang, speed_args, '-march=native', '-fuse-ld=lld', '@INPUT@', '-o', '@OUTPUT@'],
)
