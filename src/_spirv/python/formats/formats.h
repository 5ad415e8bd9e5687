/* A texel format as Python holds it: (kind, (bits, bits, bits, bits), is_srgb). */
#ifndef SV_PYTHON_FORMATS_H
#define SV_PYTHON_FORMATS_H

#include "python/support/state.h"

#include "core/formats/formats.h"

/* An "O&" converter to a sound sv_texel_format. */
int sv_to_texel_format(PyObject *object, void *format);

#endif
