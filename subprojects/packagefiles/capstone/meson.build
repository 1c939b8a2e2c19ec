# Capstone as a static library for x64 and arm64 only.
project('capstone', 'c', version: '5.0.3', license: 'BSD-3-Clause',
        default_options: ['warning_level=0', 'werror=false'])

sources = files('cs.c', 'Mapping.c', 'MCInst.c', 'MCInstrDesc.c', 'MCRegisterInfo.c', 'SStream.c',
                'utils.c')
foreach part : ['ATTInstPrinter', 'Disassembler', 'DisassemblerDecoder', 'InstPrinterCommon',
                'IntelInstPrinter', 'Mapping', 'Module']
  sources += files('arch/X86/X86@0@.c'.format(part))
endforeach
foreach part : ['BaseInfo', 'Disassembler', 'InstPrinter', 'Mapping', 'Module']
  sources += files('arch/AArch64/AArch64@0@.c'.format(part))
endforeach

capstone = static_library('capstone', sources,
  include_directories: include_directories('include'),
  c_args: ['-DCAPSTONE_HAS_X86', '-DCAPSTONE_HAS_ARM64', '-DCAPSTONE_USE_SYS_DYN_MEM'],
)
capstone_dep = declare_dependency(
  link_with: capstone,
  include_directories: include_directories('include/capstone'),
)
