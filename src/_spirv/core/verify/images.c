/* Sampling, reading, writing and querying images. */
#include "verifier.h"

#include "core/analysis/image_operands.h"

/* The image type of the operand at a word, which is of the type opcode `wanted`. */
static sv_instruction expect_image(sv_verifier *self, uint32_t at, uint32_t wanted) {
    if (sv_opcode_of(self, sv_operand_type(self, at)) == wanted)
        return sv_image_type(self->module, sv_operand_type(self, at));
    sv_report(self, "images", "%%%u isn't %s", sv_operand_word(self, at),
              wanted == SV_OpTypeImage ? "an image" : "a sampled image");
    return (sv_instruction){0};
}

/* An absent operand passes. `scalar` is zero for any number. */
static void expect_numbers(sv_verifier *self, uint32_t at, uint32_t scalar, uint32_t least,
                           uint32_t most) {
    sv_shape shape = sv_operand_shape(self, at);
    bool has_kind = scalar ? shape.scalar == scalar : sv_is_number(shape.scalar);
    if (at != 0 && (!has_kind || shape.columns != 1 || shape.rows < least || shape.rows > most))
        sv_report(self, "images", "%%%u must have %s%u %s", sv_operand_word(self, at),
                  most > least ? "at least " : "", least,
                  scalar == SV_OpTypeFloat ? "floats"
                  : scalar                 ? "integers"
                                           : "numbers");
}

static void check_texel(sv_verifier *self, const sv_image_words *words, sv_instruction image) {
    uint32_t type = words->texel ? sv_operand_type(self, words->texel) : sv_result_type(self);
    if (words->is_sparse) type = sv_part_type(sv_definition(self->module, type), 1);
    sv_shape texel = sv_value_shape(self, type);
    uint32_t sampled = sv_word(image, SV_OpTypeImage_SampledType), rows = 4;
    if (words->action == SV_IMAGE_READ || words->action == SV_IMAGE_WRITE) rows = texel.rows;
    else if (words->action == SV_IMAGE_SAMPLE && words->reference) rows = 1;
    if (!sv_is_number(texel.scalar) || texel.columns != 1 || texel.rows != rows ||
        (sv_opcode_of(self, sampled) != SV_OpTypeVoid && texel.scalar_id != sampled))
        sv_report(self, "images", "its texel must have %u components of the image's sampled type",
                  rows);
}

static void check_access(sv_verifier *self, const sv_image_words *words) {
    bool filters = words->action == SV_IMAGE_SAMPLE || words->action == SV_IMAGE_GATHER;
    sv_instruction image =
        expect_image(self, words->image, filters ? SV_OpTypeSampledImage : SV_OpTypeImage);
    if (image.count == 0) return;
    uint32_t axes = sv_image_axes(image), scalar = filters ? SV_OpTypeFloat : SV_OpTypeInt;
    uint32_t count = axes + (words->is_projective || sv_word(image, SV_OpTypeImage_Arrayed));
    if (!filters && sv_word(image, SV_OpTypeImage_Dim) == SV_Dim_Cube) count = 3;
    check_texel(self, words, image);
    expect_numbers(self, words->coordinate,
                   sv_has_capability(self, SV_Capability_Kernel) ? 0 : scalar, count, SV_NONE);
    expect_numbers(self, words->reference, SV_OpTypeFloat, 1, 1);
    expect_numbers(self, words->component, SV_OpTypeInt, 1, 1);
    expect_numbers(self, words->bias, SV_OpTypeFloat, 1, 1);
    expect_numbers(self, words->min_lod, SV_OpTypeFloat, 1, 1);
    expect_numbers(self, words->lod, scalar, 1, 1);
    expect_numbers(self, words->sample, SV_OpTypeInt, 1, 1);
    expect_numbers(self, words->offset, SV_OpTypeInt, axes, axes);
    expect_numbers(self, words->gradients, SV_OpTypeFloat, axes, axes);
    expect_numbers(self, words->gradients + (words->gradients != 0), SV_OpTypeFloat, axes, axes);
    if (words->action == SV_IMAGE_SAMPLE && words->is_implicit == (words->lod || words->gradients))
        sv_report(self, "images",
                  "a Lod or a Grad goes with an explicit level, and only with that");
    if ((words->sample != 0) != (sv_word(image, SV_OpTypeImage_MS) != 0) && !filters)
        sv_report(self, "images", "a Sample goes with a multisampled image, and only with that");
}

static void check_sampled_image(sv_verifier *self) {
    sv_instruction image = expect_image(self, SV_OpSampledImage_Image, SV_OpTypeImage);
    sv_instruction result = sv_image_type(self->module, sv_result_type(self));
    if (sv_opcode_of(self, sv_operand_type(self, SV_OpSampledImage_Sampler)) != SV_OpTypeSampler)
        sv_report(self, "images", "%%%u isn't a sampler",
                  sv_operand_word(self, SV_OpSampledImage_Sampler));
    bool fits = sv_opcode_of(self, sv_result_type(self)) == SV_OpTypeSampledImage;
    for (uint32_t at = SV_OpTypeImage_SampledType; at <= SV_OpTypeImage_ImageFormat && image.count;
         at++)
        fits &= at == SV_OpTypeImage_Depth || sv_word(image, at) == sv_word(result, at);
    if (!fits) sv_report(self, "images", "its result must be a sampled image of its image's type");
}

static void check_size_query(sv_verifier *self) {
    sv_instruction image = expect_image(self, SV_OpImageQuerySize_Image, SV_OpTypeImage);
    sv_shape result = sv_shape_of(self->module, sv_result_type(self));
    uint32_t opcode = self->instruction.opcode, count = 1;
    if (opcode == SV_OpImageQuerySizeLod)
        expect_numbers(self, SV_OpImageQuerySizeLod_LevelOfDetail, SV_OpTypeInt, 1, 1);
    if (opcode == SV_OpImageQuerySize || opcode == SV_OpImageQuerySizeLod)
        count = sv_image_axes(image) - (sv_word(image, SV_OpTypeImage_Dim) == SV_Dim_Cube) +
                (sv_word(image, SV_OpTypeImage_Arrayed) != 0);
    if (image.count != 0 && (result.scalar != SV_OpTypeInt || result.rows != count))
        sv_report(self, "images", "its result must have %u integers", count);
}

static void check_lod_query(sv_verifier *self) {
    sv_instruction image =
        expect_image(self, SV_OpImageQueryLod_SampledImage, SV_OpTypeSampledImage);
    sv_shape result = sv_shape_of(self->module, sv_result_type(self));
    if (image.count != 0)
        expect_numbers(self, SV_OpImageQueryLod_Coordinate, 0, sv_image_axes(image), SV_NONE);
    if (result.scalar != SV_OpTypeFloat || result.rows != 2)
        sv_report(self, "images", "its result must have 2 floats");
}

static void check_texel_pointer(sv_verifier *self) {
    sv_instruction image = sv_definition(
        self->module,
        sv_pointee(self->module, sv_operand_type(self, SV_OpImageTexelPointer_Image)));
    if (image.opcode != SV_OpTypeImage ||
        sv_storage_class(self->module, sv_result_type(self)) != SV_StorageClass_Image)
        sv_report(self, "images",
                  "it leads from a pointer to an image to a pointer of the storage class Image");
    else
        expect_numbers(self, SV_OpImageTexelPointer_Coordinate, SV_OpTypeInt, sv_image_axes(image),
                       SV_NONE);
    expect_numbers(self, SV_OpImageTexelPointer_Sample, SV_OpTypeInt, 1, 1);
}

bool sv_check_image(sv_verifier *self) {
    sv_image_words words = sv_image_words_of(self->instruction);
    switch (self->instruction.opcode) {
    case SV_OpSampledImage: check_sampled_image(self); break;
    case SV_OpImage: {
        sv_instruction image = expect_image(self, SV_OpImage_SampledImage, SV_OpTypeSampledImage);
        if (image.count != 0) sv_expect_result(self, sv_word(image, SV_OpTypeImage_Result));
        break;
    }
    case SV_OpImageQuerySize:
    case SV_OpImageQuerySizeLod:
    case SV_OpImageQueryLevels:
    case SV_OpImageQuerySamples: check_size_query(self); break;
    case SV_OpImageQueryLod: check_lod_query(self); break;
    case SV_OpImageTexelPointer: check_texel_pointer(self); break;
    default:
        if (words.action == SV_IMAGE_NONE) return false;
        check_access(self, &words);
    }
    return true;
}
