project('rigel', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=true'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')

add_project_arguments(
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wundef',
  language: 'c',
)

# The three libraries run without an operating system.
freestanding_args = ['-ffreestanding', '-fno-stack-protector']

tools_option = get_option('tools').disable_auto_if(meson.is_subproject())
tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
check_dep = dependency('check', required: tests_option)

subdir('gcinfo')
subdir('stackwalk')
subdir('gc')
if not meson.is_subproject()
  subdir('gc/hosts/nativeaot')
endif
subdir('dropin')

if check_dep.found()
  subdir('testing')
  subdir('fixtures')
  subdir('gcinfo/tests')
  subdir('stackwalk/tests')
  subdir('stackwalk/tests/stock')
  subdir('examples/walker')
  subdir('gc/tests')
  subdir('gc/hosts/nativeaot/tests')
  subdir('dropin/tests')
  subdir('bench/collect')
  subdir('examples/collector')
  subdir('bench/decode')
  subdir('bench/walk')
  subdir('bench/wasm')
endif

if tools_option.allowed()
  subdir('tools')
endif

if check_dep.found()
  subdir('examples/kernel')
endif
