# gcinfo-dump. LLVM is linked statically: loading its shared library takes ten times as long as
# answering a query, and more memory than any dump.

if not add_languages('cpp', required: tools_option, native: false)
  subdir_done()
endif
llvm_dep = dependency('llvm', version: '>=14', modules: ['object'], static: true,
                      method: 'config-tool', include_type: 'system', required: tools_option)
capstone_dep = dependency('capstone', version: '>=4', include_type: 'system',
                          allow_fallback: true, required: tools_option)
zlib_dep = dependency('zlib', required: tools_option)
if not llvm_dep.found() or not capstone_dep.found() or not zlib_dep.found()
  subdir_done()
endif

# What the commands share.
tool_sources = files(
  'src/loader/binary.c',
  'src/loader/coff.c',
  'src/loader/coff_object.c',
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
  'src/names/metadata.c',
  'src/names/names.c',
  'src/names/runtime_maps.c',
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
  'src/paste/words.c',
  'src/program/answer.c',
  'src/program/clauses.c',
  'src/program/frame.c',
  'src/program/method.c',
  'src/program/program.c',
  'src/support/address_map.c',
  'src/support/escape.c',
  'src/support/json.c',
  'src/support/memory.c',
  'src/support/output.c',
  'src/support/report.c',
  'src/support/target.c',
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
  'src/dump/views/slots.c',
  'src/dump/views/statistics.c',
)

tool_settings = {
  'include_directories': [include_directories('src'), gcinfo_include, stackwalk_include],
  'c_args': ['-D_GNU_SOURCE', '-DRIGEL_VERSION="@0@"'.format(meson.project_version())],
  'link_args': cc.get_supported_link_arguments('-Wl,--gc-sections'),
  'link_language': 'cpp',
}
tool_deps = [llvm_dep, capstone_dep, zlib_dep]

gcinfo_dump = executable('gcinfo-dump', tool_sources, dump_sources,
                         dependencies: [gcinfo_dep, stackwalk_dep, tool_deps],
                         install: true, kwargs: tool_settings)

install_man('gcinfo-dump.1')
install_data('gcinfo-dump.bash', rename: 'gcinfo-dump',
             install_dir: get_option('datadir') / 'bash-completion' / 'completions')
