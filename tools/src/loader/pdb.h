// The public symbols of a PDB, which llvm-c cannot read. A damaged file ends the program.
#ifndef TOOL_PDB_H
#define TOOL_PDB_H

#include "loader/binary.h"

bool is_pdb(gcinfo_bytes contents);
gcinfo_bytes pdb_guid(gcinfo_bytes contents);
void pdb_list_symbols(gcinfo_bytes contents, const binary *program, gcinfo_bytes wanted,
                      symbol_list *list);

#endif
