#ifndef RIGEL_WASM_SIGNAL_H
#define RIGEL_WASM_SIGNAL_H

#define SIGILL 4

#endif
