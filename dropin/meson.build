dropin_generator = find_program('generate.py')
dropin = custom_target('dropin',
  output: ['rigel_stackwalk.c', 'rigel_stackwalk.h', 'rigel_gc.c', 'rigel_gc.h',
           'RigelStackwalk.cs', 'RigelGc.cs', 'rigel_wasm.c', 'rigel_wasm.h'],
  depfile: 'dropin.d',
  command: [dropin_generator, '@OUTDIR@', '--depfile', '@DEPFILE@'],
  build_by_default: true,
  install: true,
  install_dir: get_option('datadir') / 'rigel' / 'dropin',
)
dropin_headers_dep = declare_dependency(
  sources: [dropin[1], dropin[3]],
  include_directories: include_directories('.'),
)
