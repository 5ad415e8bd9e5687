/* The functions that read and write text. The stub says what each takes. */
#ifndef SV_TEXT_H
#define SV_TEXT_H

#include "python/binary/instruction.h"

PyObject *sv_assemble_text(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *sv_print_bytes(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *sv_print_text(PyObject *module, PyObject *arguments);
PyObject *sv_print_glslang(PyObject *module, PyObject *arguments);
PyObject *sv_tokens(PyObject *module, PyObject *arguments);
PyObject *sv_listing_dialect(PyObject *module, PyObject *arguments);

#endif
