# gcinfo-dump and rigel-heap. LLVM is linked statically: loading its shared library takes ten times as long as
# answering a query, and more memory than any dump.

if not add_languages('cpp', required: tools_option, native: false)
  subdir_done()
endif
llvm_dep = dependency('llvm', version: '>=14', modules: ['object'], static: true,
                      method: 'config-tool', include_type: 'system', required: tools_option)
capstone_dep = dependency('capstone', version: '>=4', include_type: 'system',
                          allow_fallback: true, required: tools_option)
zlib_dep = dependency('zlib', required: tools_option)
libdw_dep = dependency('libdw', required: tools_option)
libelf_dep = dependency('libelf', required: tools_option)
if not (llvm_dep.found() and capstone_dep.found() and zlib_dep.found() and libdw_dep.found() and
        libelf_dep.found())
  subdir_done()
endif

# What the commands share.
tool_sources = files(
  'src/heap/damage.c',
  'src/heap/dominators.c',
  'src/heap/fields.c',
  'src/heap/heap.c',
  'src/heap/locks.c',
  'src/heap/paths.c',
  'src/heap/rigel_heap.c',
  'src/heap/snapshot.c',
  'src/heap/static_owners.c',
  'src/heap/stock_heap.c',
  'src/heap/type_names.c',
  'src/heap/types.c',
  'src/loader/binary.c',
  'src/loader/coff.c',
  'src/loader/coff_object.c',
  'src/loader/core_file.c',
  'src/loader/debug_file.c',
  'src/loader/elf.c',
  'src/loader/elf_object.c',
  'src/loader/elf_relocations.c',
  'src/loader/elf_tables.c',
  'src/loader/llvm.c',
  'src/loader/macho.c',
  'src/loader/macho_object.c',
  'src/loader/mapping.c',
  'src/loader/object.c',
  'src/loader/pdb.c',
  'src/loader/pe.c',
  'src/names/debug_info.c',
  'src/names/demangle.c',
  'src/names/metadata.c',
  'src/names/names.c',
  'src/names/runtime_maps.c',
  'src/names/signatures.c',
  'src/paste/backtrace.c',
  'src/paste/dotnet_frame.c',
  'src/paste/fit.c',
  'src/paste/input.c',
  'src/paste/list.c',
  'src/paste/native_frame.c',
  'src/paste/paste.c',
  'src/paste/placement.c',
  'src/paste/requests.c',
  'src/paste/tokens.c',
  'src/paste/unwrap.c',
  'src/process/process.c',
  'src/process/runtime.c',
  'src/process/signal_frame.c',
  'src/process/threads.c',
  'src/process/thunks.c',
  'src/program/answer.c',
  'src/program/clauses.c',
  'src/program/frame.c',
  'src/program/method.c',
  'src/program/program.c',
  'src/program/slots.c',
  'src/support/address_map.c',
  'src/support/command_line.c',
  'src/support/escape.c',
  'src/support/json.c',
  'src/support/memory.c',
  'src/support/output.c',
  'src/support/progress.c',
  'src/support/report.c',
  'src/support/target.c',
  'src/support/utf16.c',
  'src/support/words.c',
)

dump_sources = files(
  'src/dump/main.c',
  'src/dump/options.c',
  'src/dump/verify/code.c',
  'src/dump/verify/frames.c',
  'src/dump/verify/tables.c',
  'src/dump/verify/verify.c',
  'src/dump/views/details.c',
  'src/dump/views/disassembler.c',
  'src/dump/views/frames.c',
  'src/dump/views/image.c',
  'src/dump/views/listing.c',
  'src/dump/views/methods.c',
  'src/dump/views/queries.c',
  'src/dump/views/statistics.c',
  'src/dump/views/threads.c',
)

heap_sources = files(
  'src/inspect/async.c',
  'src/inspect/export.c',
  'src/inspect/handles.c',
  'src/inspect/inspector.c',
  'src/inspect/locks.c',
  'src/inspect/main.c',
  'src/inspect/object.c',
  'src/inspect/options.c',
  'src/inspect/paths.c',
  'src/inspect/summary.c',
  'src/inspect/types.c',
  'src/inspect/verify.c',
)

tool_settings = {
  'include_directories': [include_directories('src'), gcinfo_include, stackwalk_include,
                          gc_include],
  'c_args': ['-D_GNU_SOURCE', '-DRIGEL_VERSION="@0@"'.format(meson.project_version())],
  'link_args': cc.get_supported_link_arguments('-Wl,--gc-sections'),
  'link_language': 'cpp',
}
tool_deps = [llvm_dep, capstone_dep, zlib_dep, libdw_dep, libelf_dep]

tool_library = static_library('tool', tool_sources, dependencies: tool_deps,
                              include_directories: tool_settings['include_directories'],
                              c_args: tool_settings['c_args'], pic: true)
command_settings = tool_settings + {
  'link_with': tool_library,
  'dependencies': [gcinfo_dep, stackwalk_dep, tool_deps],
  'install': true,
}
gcinfo_dump = executable('gcinfo-dump', dump_sources, kwargs: command_settings)
rigel_heap = executable('rigel-heap', heap_sources, kwargs: command_settings)

foreach command : ['gcinfo-dump', 'rigel-heap']
  install_man(command + '.1')
  install_data(command + '.bash', rename: command,
               install_dir: get_option('datadir') / 'bash-completion' / 'completions')
endforeach
