// gcinfo as a decoder that tests can compare. Any error from the library ends the process.
#ifndef RIGEL_OUR_DECODER_H
#define RIGEL_OUR_DECODER_H

#include "decoder.h"

#include <rigel/gcinfo_image.h>

typedef struct our_decoder {
    decoder base;
    const gcinfo_image *image;
    gcinfo_blob blob;
} our_decoder;

void our_open_image(our_decoder *ours, const gcinfo_image *image);
void our_open_blob(our_decoder *ours, gcinfo_blob blob);

// Whether replaying gcinfo_list_changes over gcinfo_list_slots gives what gcinfo_live_slots says
// at every instruction in a range. The outline must have been read.
bool changes_match_queries(our_decoder *ours);

#endif
