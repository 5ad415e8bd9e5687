#include "image_operands.h"

/* The optional operands follow their mask in the order of its bits. */
static void read_mask(sv_instruction instruction, uint32_t at, sv_image_words *words) {
    uint32_t mask = words->mask = sv_word(instruction, at++);
    const struct {
        uint32_t bit, count, *word;
    } operands[] = {
        {SV_ImageOperands_Bias, 1, &words->bias},
        {SV_ImageOperands_Lod, 1, &words->lod},
        {SV_ImageOperands_Grad, 2, &words->gradients},
        {SV_ImageOperands_ConstOffset, 1, &words->offset},
        {SV_ImageOperands_Offset, 1, &words->offset},
        {SV_ImageOperands_ConstOffsets, 1, &words->offsets},
        {SV_ImageOperands_Sample, 1, &words->sample},
        {SV_ImageOperands_MinLod, 1, &words->min_lod},
        {SV_ImageOperands_MakeTexelAvailable, 1, &words->available},
        {SV_ImageOperands_MakeTexelVisible, 1, &words->visible},
        {SV_ImageOperands_Offsets, 1, &words->offsets},
    };
    for (size_t which = 0; which < SV_COUNT(operands); which++) {
        if (!(mask & operands[which].bit)) continue;
        *operands[which].word = at;
        at += operands[which].count;
    }
}

/* The sparse opcodes repeat the others in the same order. */
static uint32_t without_sparse(uint32_t opcode) {
    if (opcode == SV_OpImageSparseRead) return SV_OpImageRead;
    if (opcode < SV_OpImageSparseSampleImplicitLod || opcode > SV_OpImageSparseDrefGather)
        return opcode;
    return opcode - SV_OpImageSparseSampleImplicitLod + SV_OpImageSampleImplicitLod;
}

sv_image_words sv_image_words_of(sv_instruction instruction) {
    uint32_t opcode = without_sparse(instruction.opcode);
    if (opcode < SV_OpImageSampleImplicitLod || opcode > SV_OpImageWrite)
        return (sv_image_words){0};
    sv_image_words words = {.is_sparse = opcode != instruction.opcode};
    words.image = opcode == SV_OpImageWrite ? SV_OpImageWrite_Image : SV_OpImageRead_Image;
    words.coordinate = words.image + 1;
    uint32_t next = words.coordinate + 1;
    if (opcode <= SV_OpImageSampleProjDrefExplicitLod) {
        /* These eight count through three choices: explicit, with a reference, projective. */
        uint32_t choices = opcode - SV_OpImageSampleImplicitLod;
        words.action = SV_IMAGE_SAMPLE;
        words.is_implicit = !(choices & 1);
        words.is_projective = choices & 4;
        if (choices & 2) words.reference = next++;
    } else if (opcode == SV_OpImageGather || opcode == SV_OpImageDrefGather) {
        words.action = SV_IMAGE_GATHER;
        *(opcode == SV_OpImageGather ? &words.component : &words.reference) = next++;
    } else if (opcode == SV_OpImageWrite) {
        words.action = SV_IMAGE_WRITE;
        words.texel = next++;
    } else {
        words.action = opcode == SV_OpImageFetch ? SV_IMAGE_FETCH : SV_IMAGE_READ;
    }
    read_mask(instruction, next, &words);
    return words;
}

uint32_t sv_image_axes(sv_instruction type) {
    uint32_t dim = sv_word(type, SV_OpTypeImage_Dim);
    if (dim == SV_Dim_1D || dim == SV_Dim_Buffer) return 1;
    return dim == SV_Dim_3D || dim == SV_Dim_Cube ? 3 : 2;
}

sv_instruction sv_image_type(const sv_module *module, uint32_t type_id) {
    sv_instruction type = sv_definition(module, type_id);
    if (type.opcode == SV_OpTypeSampledImage)
        type = sv_definition(module, sv_word(type, SV_OpTypeSampledImage_ImageType));
    return type.opcode == SV_OpTypeImage ? type : (sv_instruction){0};
}
