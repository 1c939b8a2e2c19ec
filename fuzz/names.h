// The input of the `names` target: one of these kinds, then its bytes.
#ifndef RIGEL_FUZZ_NAMES_H
#define RIGEL_FUZZ_NAMES_H

enum names_kind {
    NAMES_PASTE = 'p',
    NAMES_HEX = 'h',
    NAMES_PDB = 'd',
    NAMES_METADATA = 'm', // a target comes first
};

#endif
