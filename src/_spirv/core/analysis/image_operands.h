/* What an image instruction does, and which of its words holds each operand. */
#ifndef SV_ANALYSIS_IMAGE_OPERANDS_H
#define SV_ANALYSIS_IMAGE_OPERANDS_H

#include "core/binary/reader.h"

typedef enum {
    SV_IMAGE_NONE,
    SV_IMAGE_SAMPLE,
    SV_IMAGE_GATHER,
    SV_IMAGE_FETCH,
    SV_IMAGE_READ,
    SV_IMAGE_WRITE,
} sv_image_action;

/* A word is zero if the instruction lacks that operand. */
typedef struct {
    sv_image_action action;
    bool is_projective, is_implicit, is_sparse;
    uint32_t mask; /* its ImageOperands */
    uint32_t image, coordinate, reference, component, texel;
    uint32_t bias, lod, gradients, offset, offsets, sample, min_lod;
    uint32_t available, visible; /* scopes */
} sv_image_words;

sv_image_words sv_image_words_of(sv_instruction instruction);
/* How many coordinates an OpTypeImage has within one layer. */
uint32_t sv_image_axes(sv_instruction type);
/* The OpTypeImage of an image's or a sampled image's type, or no instruction. */
sv_instruction sv_image_type(const sv_module *module, uint32_t type_id);

#endif
