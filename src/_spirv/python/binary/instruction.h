/* Instructions and their operands as Python objects. */
#ifndef SV_INSTRUCTION_H
#define SV_INSTRUCTION_H

#include "source.h"
#include "core/binary/numbers.h"

typedef struct {
    PyObject_HEAD
    PyObject *opcode;
    sv_source *source;
    uint32_t start, opcode_value;
    Py_ssize_t count; /* of words; also the shape of the exported buffer */
} sv_py_instruction;

PyObject *sv_instruction_new(sv_source *source, sv_instruction instruction);
/* The instruction of a number; fails if the buffer no longer has that many. */
PyObject *sv_instruction_numbered(sv_source *source, size_t number);
PyObject *sv_iterator_new(sv_source *source);

/* decoder.c: the operands from word `first` on, but for the result and its type. If they depend on
 * other instructions and the module isn't mapped, gives None. The instruction comes in parts,
 * since copying the struct stalls the processor for a tenth of the call. */
PyObject *sv_decode(sv_tables *tables, const sv_module *module, uint32_t start, uint32_t size,
                    uint32_t opcode, uint32_t first);
/* A number of at most 64 bits. */
PyObject *sv_number_object(sv_number_format format, uint64_t bits);
/* encoder.c: appends the words of a tuple of operands to an instruction's leading words. */
bool sv_encode(sv_tables *tables, const sv_module *module, uint32_t id_limit, PyObject *operands,
               sv_buffer *words);

/* text/printing.c: an instruction's line of assembly, with friendly names. */
PyObject *sv_source_line(sv_source *self, uint32_t start);

extern PyType_Spec sv_instruction_spec, sv_iterator_spec;

#endif
