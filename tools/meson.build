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

tool_sources = files(
  'src/answer.c',
  'src/clauses.c',
  'src/code/arm64.c',
  'src/code/disassembler.c',
  'src/code/x64.c',
  'src/frame.c',
  'src/input.c',
  'src/loader/binary.c',
  'src/loader/coff.c',
  'src/loader/coff_object.c',
  'src/loader/debug_file.c',
  'src/loader/elf.c',
  'src/loader/elf_object.c',
  'src/loader/elf_tables.c',
  'src/loader/llvm.c',
  'src/loader/macho.c',
  'src/loader/macho_object.c',
  'src/loader/mapping.c',
  'src/loader/object.c',
  'src/loader/pdb.c',
  'src/loader/pe.c',
  'src/main.c',
  'src/method.c',
  'src/names/metadata.c',
  'src/names/names.c',
  'src/names/runtime_maps.c',
  'src/options.c',
  'src/paste.c',
  'src/program.c',
  'src/requests.c',
  'src/support/address_map.c',
  'src/support/escape.c',
  'src/support/json.c',
  'src/support/memory.c',
  'src/support/output.c',
  'src/support/report.c',
  'src/target.c',
  'src/verify/code.c',
  'src/verify/frames.c',
  'src/verify/tables.c',
  'src/verify/verify.c',
  'src/views/details.c',
  'src/views/frames.c',
  'src/views/image.c',
  'src/views/listing.c',
  'src/views/methods.c',
  'src/views/queries.c',
  'src/views/slots.c',
  'src/views/statistics.c',
)

tool_settings = {
  'include_directories': [include_directories('src'), gcinfo_include, stackwalk_include],
  'c_args': ['-D_GNU_SOURCE', '-DRIGEL_VERSION="@0@"'.format(meson.project_version())],
  'link_args': cc.get_supported_link_arguments('-Wl,--gc-sections'),
  'link_language': 'cpp',
}
tool_deps = [llvm_dep, capstone_dep, zlib_dep]

gcinfo_dump = executable('gcinfo-dump', tool_sources, dependencies: [gcinfo_dep, stackwalk_dep, tool_deps],
                         install: true, kwargs: tool_settings)

install_man('gcinfo-dump.1')
install_data('gcinfo-dump.bash', rename: 'gcinfo-dump',
             install_dir: get_option('datadir') / 'bash-completion' / 'completions')
