# The install suite links this with C# and runs it. Here it is only checked.
if runs_managed_code
  static_library('managed-example', 'main.c', dependencies: gc_dep)
endif
