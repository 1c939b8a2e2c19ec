# Check as a static library for a POSIX.1-2008 system.
project('check', 'c', version: '0.15.2', license: 'LGPL-2.1-or-later',
        default_options: ['warning_level=0', 'werror=false'])

config = configuration_data({'ENABLE_SUBUNIT': 0, '_GNU_SOURCE': 1})
foreach feature : ['CLOCK_GETTIME', 'DECL_ALARM', 'DECL_LOCALTIME_R', 'DECL_SETENV', 'DECL_STRDUP',
                   'DECL_STRSIGNAL', 'FORK', 'GETLINE', 'GETPID', 'GETTIMEOFDAY', 'MALLOC',
                   'MKSTEMP', 'PTHREAD', 'REALLOC', 'SIGACTION', 'SNPRINTF', 'STDARG_H', 'STDINT_H',
                   'STDLIB_H', 'SYS_TIME_H', 'SYS_TYPES_H', 'SYS_WAIT_H', 'TIME_H', 'TIMER_CREATE',
                   'UNISTD_H', 'VSNPRINTF']
  config.set('HAVE_' + feature, 1)
endforeach
configure_file(output: 'config.h', configuration: config)
configure_file(output: 'check_stdint.h', configuration: {})

version = meson.project_version().split('.')
configure_file(input: 'src/check.h.in', output: 'check.h', configuration: {
  'CHECK_MAJOR_VERSION': version[0],
  'CHECK_MINOR_VERSION': version[1],
  'CHECK_MICRO_VERSION': version[2],
  'ENABLE_SUBUNIT': 0,
  'HAVE_FORK': 1,
})

sources = files('src/check.c')
foreach part : ['error', 'list', 'log', 'msg', 'pack', 'print', 'run', 'str']
  sources += files('src/check_@0@.c'.format(part))
endforeach

cc = meson.get_compiler('c')
check = static_library('check', sources,
  c_args: ['-DHAVE_CONFIG_H', '-include', 'stdint.h'],
  dependencies: [dependency('threads'), cc.find_library('m'), cc.find_library('rt')],
)
check_dep = declare_dependency(
  link_with: check,
  compile_args: ['-include', 'stdint.h'],
  include_directories: include_directories('.', is_system: true),
)
