/* The name and the decorations that reflection needs, of an id or of a struct's member. */
#ifndef SV_FACTS_H
#define SV_FACTS_H

#include "notes.h"

/* clang-format off */
#define SV_NUMBER_FACTS(X) \
    X(DescriptorSet) X(Binding) X(InputAttachmentIndex) X(Location) X(Component) X(Index) \
    X(BuiltIn) X(Offset) X(ArrayStride) X(MatrixStride)
#define SV_FLAG_FACTS(X) \
    X(RowMajor) X(NonWritable) X(NonReadable) X(Flat) X(Patch) X(PerVertexKHR) X(PerTaskNV) \
    X(BufferBlock) X(WeightTextureQCOM) X(BlockMatchTextureQCOM)
#define SV_DECLARE_FACT(name) SV_FACT_##name,
typedef enum { SV_NUMBER_FACTS(SV_DECLARE_FACT) SV_FLAG_FACTS(SV_DECLARE_FACT) SV_FACTS } sv_fact;
/* clang-format on */

/* A string in a module. Its word is zero if there is none. */
typedef struct {
    uint32_t word, length;
} sv_text_span;

/* Zeroed facts are none. Of two that conflict, the first wins. */
typedef struct {
    uint32_t present; /* a bit for each sv_fact */
    uint32_t numbers[SV_FACT_RowMajor];
    sv_text_span name, semantic;
} sv_facts;

SV_INLINE bool sv_has(const sv_facts *facts, sv_fact fact) { return facts->present >> fact & 1; }

SV_INLINE uint32_t sv_fact_or(const sv_facts *facts, sv_fact fact, uint32_t fallback) {
    return sv_has(facts, fact) ? facts->numbers[fact] : fallback;
}

bool sv_add_fact(sv_facts *facts, const sv_module *module, sv_note note, sv_error *error);
/* An id's own facts, without those of its members. */
bool sv_read_facts(sv_facts *facts, const sv_module *module, const sv_notes *notes, uint32_t id,
                   sv_error *error);

#endif
