# proof.py links this with each stock runtime for x64. One function needs its tail call optimised.
stock_proof = static_library('stock-proof', 'compare.c', 'kinds.c', 'own_hijack.c', 'proof.c',
  'resolver.c', '../../../testing/seeded.c',
  c_args: ['-D_GNU_SOURCE', '-O2'],
  include_directories: [stackwalk_source_includes, include_directories('../../../testing')],
  dependencies: stock_process_dep,
)
stock_proof_libraries = [stock_proof, stackwalk_static, gcinfo_static]
foreach target : [['8', 'x64'], ['9', 'x64'], ['10', 'x64'], ['10', 'arm64']]
  test('stock-net@0@-@1@'.format(target[0], target[1]), python,
    args: [files('proof.py'), target, target[1] == 'x64' ? stock_proof_libraries : []],
    suite: 'stackwalk',
    timeout: 900,
  )
endforeach
