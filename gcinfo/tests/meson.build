gcinfo_test_include = [include_directories('support'), decoder_include]

sanitized_gcinfo = static_library('gcinfo-sanitized',
  gcinfo_sources, decoder_sources,
  files(
    'support/compare.c',
    'support/encoder.c',
    'support/model.c',
    'support/our_decoder.c',
    'support/random_model.c',
  ),
  include_directories: [gcinfo_include, gcinfo_test_include, include_directories('../../testing')],
  dependencies: sanitizers_dep,
  override_options: 'optimization=1',
)

foreach name : ['captured', 'constructed', 'eh_frame', 'image', 'macho', 'mutation', 'pe']
  test(name, executable('test_' + name, 'test_' + name + '.c',
      include_directories: gcinfo_test_include,
      link_with: sanitized_gcinfo,
      dependencies: [testing_dep, fixtures_dep, sanitizers_dep],
    ),
    suite: 'gcinfo',
    timeout: 300,
  )
endforeach

# differential.py links this with each stock runtime. Here it is only compiled.
static_library('differential', 'differential.c',
  include_directories: [gcinfo_test_include, include_directories('../../testing')],
  dependencies: stock_headers_dep,
)
foreach cpu : ['x64', 'arm64']
  test('differential-' + cpu, python, args: [files('differential.py'), cpu],
    suite: 'gcinfo',
    timeout: 900,
  )
endforeach
