/* A mapped module as `glslang -H` prints it. */
#ifndef SV_LISTING_H
#define SV_LISTING_H

#include "core/binary/reader.h"

bool sv_print_listing(const sv_module *module, bool header, sv_buffer *out, sv_error *error);

#endif
