# What the test programs of every suite share.

python = find_program('python3')
# For a script that imports the modules of this folder or of fixtures/.
python_path = '@0@/testing:@0@/fixtures'.format(meson.project_source_root())

# A test that wants the sanitizers to see a library compiles that library's sources itself.
sanitizer_args = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
sanitizers_dep = declare_dependency(compile_args: sanitizer_args, link_args: sanitizer_args)

testing_dep = declare_dependency(
  sources: files('main.c', 'seeded.c'),
  include_directories: include_directories('.'),
  dependencies: check_dep,
)

test('pages', python, args: files('tests/test_pages.py'), env: {'PYTHONPATH': python_path},
  suite: 'manual', timeout: 300)

# The pages show the tool, and the libraries as they are by default.
if is_variable('gcinfo_dump') and is_variable('gc_shared') and runs_managed_code
  examples = {
    'env': {'PYTHONPATH': python_path},
    'depends': [gcinfo_dump, dropin, gc_library, gcinfo_installed, stackwalk_installed],
    'timeout': 1200,
    'priority': 1,
  }
  follow = [files('tests/test_examples.py'), meson.project_build_root()]
  test('examples', python, args: [follow, '--without', 'docs/stock-programs.md'], suite: 'manual',
    kwargs: examples)
  test('stock-programs-page', python, args: [follow, 'docs/stock-programs.md'],
    suite: ['manual', 'install'], kwargs: examples)
endif

# The libraries whose symbols must keep to the layers. Each is compiled file by file.
layered_libraries = [gcinfo_static, stackwalk_static, gc_core, gc_library]
if runs_managed_code
  layered_libraries += [gc_kernel_host, get_variable('gc_nativeaot_host', [])]
endif
test('layers', python, env: {'PYTHONPATH': python_path},
  args: [files('tests/test_layers.py'), meson.project_build_root(), layered_libraries],
  suite: ['gcinfo', 'stackwalk', 'gc', 'tools'], timeout: 300)
test('public-names', python, args: files('tests/test_public_names.py'),
  env: {'PYTHONPATH': python_path}, suite: ['gcinfo', 'stackwalk', 'gc'], timeout: 300)
test('breaks', find_program('breaks/run'), args: ['--build', meson.project_build_root()],
  suite: ['gcinfo', 'stackwalk', 'gc'], timeout: 900)
test('freestanding', python, args: files('freestanding.py'), suite: ['gcinfo', 'stackwalk'],
  timeout: 300)
