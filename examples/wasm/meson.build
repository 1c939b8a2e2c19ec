lisp_args = wasm_args + [
  '-O2', '-flto', '-I' + meson.project_build_root() / 'dropin',
  '-Wl,--stack-first,-z,stack-size=1048576,--export=__stack_pointer',
]
foreach target, heap : {'wasm32': 'blocks', 'wasm64': 'segments'}
  lisp = custom_target('lisp-' + target,
    input: ['evaluate.c', 'heap.c', wasm_dropin],
    output: 'lisp-@0@.wasm'.format(target),
    depend_files: 'lisp.h',
    command: [wasm_clang, '--target=' + target, gc_heap_args[heap], lisp_args, '@INPUT@',
              '-o', '@OUTPUT@'],
  )
  test('example-' + target, node,
    args: ['--expose-gc', files('tests/test_lisp.mjs'), lisp],
    suite: 'wasm',
    timeout: 120,
  )
endforeach
