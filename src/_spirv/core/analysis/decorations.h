/* The name and the decorations that reflection needs, of an id or of a struct's member. */
#ifndef SV_DECORATIONS_H
#define SV_DECORATIONS_H

#include "annotations.h"

/* clang-format off */
#define SV_NUMBER_DECORATIONS(X) \
    X(DescriptorSet) X(Binding) X(InputAttachmentIndex) X(Location) X(Component) X(Index) \
    X(BuiltIn) X(Offset) X(ArrayStride) X(MatrixStride) X(SpecId) X(CounterBuffer)
#define SV_FLAG_DECORATIONS(X) \
    X(RowMajor) X(NonWritable) X(NonReadable) X(Flat) X(NoPerspective) X(Patch) X(PerVertexKHR) \
    X(PerTaskNV) X(PerPrimitiveEXT) X(Block) X(BufferBlock) X(WeightTextureQCOM) \
    X(BlockMatchTextureQCOM) X(Coherent) X(Volatile)
#define SV_DECLARE_DECORATION(name) SV_HAS_##name,
typedef enum { SV_NUMBER_DECORATIONS(SV_DECLARE_DECORATION) SV_FLAG_DECORATIONS(SV_DECLARE_DECORATION) SV_TRACKED_DECORATIONS } sv_decoration;
/* clang-format on */

/* A string in a module. Its word is zero if there is none. */
typedef struct {
    uint32_t word, length;
} sv_text_span;

/* Zeroed decorations are none. Of two that conflict, the first wins. */
typedef struct {
    uint32_t present; /* a bit for each sv_decoration */
    uint32_t numbers[SV_HAS_RowMajor];
    sv_text_span name, semantic, user_type;
} sv_decorations;

extern const sv_decorations SV_NO_DECORATIONS;

SV_INLINE bool sv_has(const sv_decorations *decorations, sv_decoration decoration) {
    return decorations->present >> decoration & 1;
}

SV_INLINE uint32_t sv_decoration_or(const sv_decorations *decorations, sv_decoration decoration,
                                    uint32_t fallback) {
    return sv_has(decorations, decoration) ? decorations->numbers[decoration] : fallback;
}

bool sv_add_decoration(sv_decorations *decorations, const sv_module *module,
                       sv_annotation annotation, sv_error *error);
/* An id's own decorations, without those of its members. */
bool sv_read_decorations(sv_decorations *decorations, const sv_module *module,
                         const sv_annotations *annotations, uint32_t id, sv_error *error);

#endif
