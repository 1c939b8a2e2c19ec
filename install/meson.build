# What `meson install` adds to the static libraries: headers, shared libraries and pkg-config files.

pkgconfig = import('pkgconfig')

foreach library : ['gcinfo', 'stackwalk', 'gc']
  install_subdir('..' / library / 'include' / 'rigel', install_dir: get_option('includedir'))
endforeach
install_data('../LICENSE', install_dir: get_option('datadir') / 'licenses' / 'rigel')

# A project that embeds Rigel links the static libraries, and a kernel's toolchain makes no others.
has_shared_libraries = (not meson.is_subproject() and get_option('b_staticpic')
  and host_machine.system() != 'none')

gcinfo_installed = gcinfo_static
stackwalk_installed = stackwalk_static
shared_settings = {'version': meson.project_version(), 'install': true}
if has_shared_libraries
  gcinfo_installed = shared_library('rigel-gcinfo',
    objects: gcinfo_static.extract_all_objects(recursive: false),
    kwargs: shared_settings,
  )
  stackwalk_installed = shared_library('rigel-stackwalk',
    objects: stackwalk_static.extract_all_objects(recursive: false),
    link_with: gcinfo_installed,
    kwargs: shared_settings,
  )
endif

pkgconfig.generate(gcinfo_installed,
  description: 'NativeAOT GCInfo decoder and method table',
)
pkgconfig.generate(stackwalk_installed,
  description: 'Precise stack walker for NativeAOT code',
  requires: gcinfo_installed,
)
pkgconfig.generate(gc_library,
  description: 'A precise garbage collector for NativeAOT and other runtimes',
  requires: stackwalk_installed,
  extra_cflags: gc_args,
)

# It has a name of its own because it cannot stand in for the archive: its host is fixed, and the
# helpers for ILC's code must be linked into the module that calls them.
if has_shared_libraries and has_posix_host
  gc_shared = shared_library('rigel-gc-posix',
    objects: [gc_core.extract_all_objects(recursive: false),
              gc_library.extract_objects(gc_posix_sources)],
    dependencies: threads_dep,
    # With type ids, the program defines rgc_host_layout.
    override_options: 'b_lundef=@0@'.format(get_option('gc_objects') != 'type-id'),
    kwargs: shared_settings,
  )
  pkgconfig.generate(gc_shared,
    description: 'The Rigel collector with its host for Linux, as a shared library',
    extra_cflags: gc_args,
  )
endif
