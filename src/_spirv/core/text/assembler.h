/* Khronos's assembly syntax to words. */
#ifndef SV_ASSEMBLER_H
#define SV_ASSEMBLER_H

#include "core/grammar/grammar.h"

typedef struct {
    uint32_t version, generator, bound, schema;
    bool has_bound; /* then the bound is kept, unless it misses an id that the assembler numbered */
    bool preserve_ids;
    /* The text stands for an existing module, so take what spirv-as would refuse: instructions
     * newer than the version, narrow integers that aren't extended, and any id. */
    bool verbatim;
    sv_buffer *names; /* unless NULL, it gets each named id's offset in the text, length and id */
} sv_assembly_options;

/* A zero byte must follow the text. */
bool sv_assemble(const sv_grammar *grammar, const char *text, size_t size,
                 sv_assembly_options options, sv_buffer *out, sv_error *error);

#endif
