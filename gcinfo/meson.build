gcinfo_include = include_directories('include')
