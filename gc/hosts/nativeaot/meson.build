# The package holds one object for each CPU, so clang compiles them whatever this build's compiler.

nativeaot_sources = files(
  'allocation.c',
  'bulk_move.c',
  'compare.c',
  'events.c',
  'failure.c',
  'gate.c',
  'handle_interface.c',
  'heap_interface.c',
  'memory_load.c',
  'region_callback.c',
  'roots.c',
  'settings.c',
  'spare_chunks.c',
  'start.c',
  'stock_names.c',
  'threads.c',
  'world.c',
)

# Only for the compiler's warnings, the linters and the test of the layers.
if runs_managed_code
  gc_nativeaot_host = static_library('nativeaot-host', nativeaot_sources,
    include_directories: [gc_include, gcinfo_include],
    build_by_default: check_dep.found(),
  )
endif

package_sources = [
  gcinfo_sources, stackwalk_sources, gc_core_sources, gc_heap_sources['blocks'],
  gc_dotnet_sources, gc_dotnet_process_sources, nativeaot_sources,
  files('../../abi/allocators.c', '../../abi/barriers.c', '../../abi/statics.c'),
  files('../posix/helpers.c', '../posix/own_threads.c', '../posix/pages.c'),
]
package_args = [
  '-std=gnu11', '-O2', '-fPIC', '-fvisibility=hidden', '-ffunction-sections', '-fdata-sections',
  '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-DSTACKWALK_ONLY_DWARF',
  '-DRIGEL_ASSERTIONS=@0@'.format(get_option('assertions').to_int()),
  '-include', files('helpers.h'),
]
foreach library : ['gcinfo', 'stackwalk', 'gc']
  package_args += '-I' + meson.project_source_root() / library / 'include'
endforeach

package_compiler = find_program('clang', required: tests_option.enabled())
package_linker = find_program('ld.lld', required: tests_option.enabled())
if not (package_compiler.found() and package_linker.found())
  subdir_done()
endif

fs = import('fs')
package_objects = []
foreach cpu, triple : {'x64': 'x86_64-linux-gnu', 'arm64': 'aarch64-linux-gnu'}
  parts = []
  foreach group : package_sources
    foreach source : group
      # Numbered, as files of several folders have the same name.
      name = '@0@-@1@-@2@'.format(cpu, parts.length(), fs.stem(source))
      parts += custom_target(input: source, output: name + '.o', depfile: name + '.d',
        command: [package_compiler, '--target=' + triple, package_args,
                  '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
      )
    endforeach
  endforeach
  package_objects += custom_target(input: parts, output: 'rigel-gc-@0@.o'.format(cpu),
    command: [package_linker, '-r', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

run_target('nupkg',
  command: [files('nupkg.py'), meson.current_build_dir(), meson.project_build_root()],
  depends: package_objects,
)
