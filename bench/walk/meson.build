# `run` links this with the stock runtime.
static_library('bench-walk', 'walk.c', dependencies: stock_process_dep)
