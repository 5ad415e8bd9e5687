/* BufferBase: an object that exports the bytes of a memoryview. */
#ifndef SV_PYTHON_EXECUTE_BUFFER_H
#define SV_PYTHON_EXECUTE_BUFFER_H

#include "python/support/state.h"

extern PyType_Spec sv_buffer_base_spec;

#endif
