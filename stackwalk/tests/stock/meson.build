# proof.py links this with each stock runtime for x64. One function needs its tail call optimised.
stock_proof = static_library('stock-proof', 'compare.c', 'copy.c', 'faults.c', 'kinds.c',
  'own_hijack.c', 'proof.c', 'resolver.c', '../../../testing/seeded.c',
  c_args: ['-D_GNU_SOURCE', '-O2'],
  include_directories: [stackwalk_source_includes, include_directories('../../../testing')],
  dependencies: stock_process_dep,
)
stock_proof_libraries = [stock_proof, stackwalk_static, gcinfo_static]
foreach release : ['8', '9', '10', '11']
  test('stock-net@0@-x64'.format(release), python,
    args: [files('proof.py'), 'x64', release, stock_proof_libraries],
    suite: 'stackwalk',
    timeout: 900,
  )
endforeach
test('stock-arm64', python, args: [files('proof.py'), 'arm64', '8,9,10,11'], suite: 'stackwalk',
  timeout: 1800)
