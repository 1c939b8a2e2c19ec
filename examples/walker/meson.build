# `run` links this with C#. Here it is only checked.
static_library('walker-example', 'host.c', dependencies: stackwalk_dep)

foreach cpu : ['x64', 'arm64']
  test('example-' + cpu, find_program('bash'),
    args: ['-o', 'pipefail', '-c', '"$0" "$1" | diff "$2" -', files('run'), cpu,
      files('expected.txt')],
    suite: 'stackwalk',
    timeout: 300,
  )
endforeach
