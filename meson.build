project('rigel', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wundef',
  language: 'c',
)

if get_option('assertions')
  add_project_arguments('-DRIGEL_ASSERTIONS=1', language: 'c')
endif

# The three libraries run without an operating system.
freestanding_args = ['-ffreestanding', '-fno-stack-protector']
direct_call_args = cc.get_supported_arguments('-fno-semantic-interposition')

tools_option = get_option('tools').disable_auto_if(meson.is_subproject())
tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
check_dep = dependency('check', required: tests_option)

subdir('gcinfo')
subdir('stackwalk')
subdir('gc')
subdir('dropin')
subdir('install')
if not meson.is_subproject()
  subdir('gc/hosts/nativeaot')
endif
if tools_option.allowed()
  subdir('tools')
endif

if not check_dep.found()
  subdir_done()
endif

subdir('testing')
subdir('fixtures')

subdir('gcinfo/tests')
subdir('stackwalk/tests')
subdir('stackwalk/tests/stock')
subdir('gc/tests')
subdir('gc/hosts/nativeaot/tests')
subdir('gc/hosts/wasm/tests')
subdir('dropin/tests')
if is_variable('gcinfo_dump')
  subdir('tools/tests')
endif
subdir('install/tests')
subdir('fuzz')

subdir('examples/walker')
subdir('examples/collector')
subdir('examples/managed')
subdir('examples/kernel')
subdir('examples/wasm')

subdir('bench/tests')
subdir('bench/collect')
subdir('bench/decode')
subdir('bench/walk')
subdir('bench/wasm')
