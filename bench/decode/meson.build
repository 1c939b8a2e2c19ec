# `run` links this with the stock runtime.
static_library('bench-decode', 'decode.c', decoder_sources, '../../testing/seeded.c',
  include_directories: include_directories('../../testing'),
  dependencies: [fixtures_dep, stock_headers_dep],
)
