/* Image instructions, as steps whose operands are each in a slot of their own. */
#include "translator.h"

#include <math.h>

typedef struct {
    sv_step step;
    sv_instruction type;
    uint32_t slots[SV_SLOTS], results[4];
} request;

/* The operand at a word as 32-bit numbers, in up to `count` slots. An absent one gives zeros. */
static void fill(sv_translator *self, uint32_t *slots, uint32_t count, uint32_t word,
                 uint32_t first) {
    if (word == 0) return;
    sv_scalars value = sv_slice(sv_operand_value(self, word), first, count);
    uint32_t type = sv_without_arrays(self->module, sv_operand_type(self, word));
    sv_number_format format = sv_format_of(self, type);
    sv_operator code = format.real        ? SV_DO_FConvert
                       : format.is_signed ? SV_DO_SConvert
                                          : SV_DO_UConvert;
    for (uint32_t at = 0; at < value.count; at++)
        slots[at] = sv_convert(self, code, format, format.real ? SV_FLOAT32 : SV_UINT32,
                               sv_scalar_at(self, value, at))
                        .low;
}

static request begin(sv_translator *self, uint32_t action, uint32_t type_id, sv_scalars image) {
    request own = {.step = {.kind = SV_STEP_IMAGE, .code = action},
                   .type = sv_image_type(self->module, type_id)};
    uint32_t dim = sv_word(own.type, SV_OpTypeImage_Dim);
    sv_shape texel = sv_shape_of(self->module, sv_word(own.type, SV_OpTypeImage_SampledType));
    if (texel.width > 32 || dim > SV_Dim_SubpassData)
        sv_refuse(self, "the engine lacks 64-bit images and tile images");
    own.step.size = sv_image_axes(own.type);
    own.step.detail = (dim == SV_Dim_Cube ? SV_IS_CUBE : 0) |
                      (dim == SV_Dim_Rect ? SV_IS_UNNORMALIZED : 0) |
                      (texel.scalar == SV_OpTypeInt ? SV_IS_INTEGER : 0);
    own.slots[SV_SLOT_IMAGE] = sv_scalar_at(self, image, 0).low;
    own.slots[SV_SLOT_SAMPLER] = sv_scalar_at(self, image, 0).high;
    own.slots[SV_SLOT_MIN_LOD] = sv_real(self, SV_FLOAT32, -INFINITY).low;
    return own;
}

static request begin_at(sv_translator *self, uint32_t action, uint32_t word) {
    return begin(self, action, sv_operand_type(self, word), sv_operand_value(self, word));
}

static void finish(sv_translator *self, request *own) {
    sv_emit(self, own->step, own->results, own->step.code == SV_IMAGE_WRITE ? 0 : 4, own->slots,
            SV_SLOTS);
}

/* Without a sampler, a cube is an array of squares, and an input attachment is read at the pixel.
 */
static void place_texel(sv_translator *self, request *own, uint32_t word) {
    uint32_t dim = sv_word(own->type, SV_OpTypeImage_Dim),
             *coordinates = &own->slots[SV_SLOT_COORDINATES];
    if (dim == SV_Dim_Cube) own->step.size = 2;
    fill(self, coordinates, own->step.size, word, 0);
    if (dim == SV_Dim_Cube || sv_word(own->type, SV_OpTypeImage_Arrayed))
        fill(self, &own->slots[SV_SLOT_LAYER], 1, word, own->step.size);
    for (uint32_t axis = 0; dim == SV_Dim_SubpassData && axis < 2; axis++) {
        uint32_t centre = sv_emit_one(
            self, (sv_step){.kind = SV_STEP_BUILT_IN, .code = SV_BuiltIn_FragCoord, .detail = axis},
            NULL, 0);
        coordinates[axis] = sv_apply_words(
            self, SV_DO_IAdd, coordinates[axis],
            sv_convert(self, SV_DO_ConvertFToS, SV_FLOAT32, SV_UINT32, sv_narrow(centre)).low);
    }
}

static void project(sv_translator *self, request *own, uint32_t word) {
    uint32_t divisor = SV_ZERO;
    fill(self, &divisor, 1, word, own->step.size);
    for (uint32_t at = 0; at <= own->step.size; at++) {
        uint32_t *slot =
            &own->slots[at < own->step.size ? SV_SLOT_COORDINATES + at : SV_SLOT_REFERENCE];
        *slot = sv_apply(self, SV_DO_FDiv, SV_FLOAT32, sv_narrow(*slot), sv_narrow(divisor)).low;
    }
}

/* Outside a fragment shader, an implicit level is the first. */
static void add_implicit_gradients(sv_translator *self, request *own) {
    if (self->job->stage != SV_ExecutionModel_Fragment) return;
    own->step.detail |= SV_HAS_GRADIENTS;
    for (uint32_t at = 0; at < own->step.size * 2; at++)
        own->slots[SV_SLOT_GRADIENTS + at % 2 * 3 + at / 2] =
            sv_derivative(self, own->slots[SV_SLOT_COORDINATES + at / 2], at % 2, false);
}

static void place_sample(sv_translator *self, request *own, const sv_image_words *words) {
    uint32_t axes = own->step.size;
    fill(self, &own->slots[SV_SLOT_COORDINATES], axes, words->coordinate, 0);
    if (sv_word(own->type, SV_OpTypeImage_Arrayed))
        fill(self, &own->slots[SV_SLOT_LAYER], 1, words->coordinate, axes);
    fill(self, &own->slots[SV_SLOT_REFERENCE], 1, words->reference, 0);
    fill(self, &own->slots[SV_SLOT_MIN_LOD], 1, words->min_lod, 0);
    if (words->reference) own->step.detail |= SV_COMPARES;
    if (words->is_projective) project(self, own, words->coordinate);
    if (words->is_implicit) add_implicit_gradients(self, own);
    if (words->gradients) own->step.detail |= SV_HAS_GRADIENTS;
    for (uint32_t axis = 0; words->gradients && axis < 2; axis++)
        fill(self, &own->slots[SV_SLOT_GRADIENTS + axis * 3], axes, words->gradients + axis, 0);
}

/* Each texel is the one that a gather at its own offset would give last. */
static void gather_at_offsets(sv_translator *self, request *own, uint32_t word) {
    uint32_t texels[4];
    for (uint32_t at = 0; at < 4; at++) {
        fill(self, &own->slots[SV_SLOT_OFFSETS], 2, word, at * 2);
        finish(self, own);
        texels[at] = own->results[3];
    }
    memcpy(own->results, texels, sizeof texels);
}

/* Every texel is resident, and the code for that is zero. */
static void define_result(sv_translator *self, const request *own, bool is_sparse) {
    uint32_t type = sv_type_of(self->module, self->own);
    if (is_sparse) type = sv_part_type(sv_definition(self->module, type), 1);
    sv_number_format format = sv_format_of(self, type);
    uint32_t first = sv_begin_value(self);
    if (is_sparse) sv_add_scalar(self, sv_narrow(SV_ZERO));
    for (uint32_t at = 0; at < sv_min(sv_shape_of(self->module, type).rows, 4); at++)
        sv_add_scalar(self, sv_convert(self, format.real ? SV_DO_FConvert : SV_DO_UConvert,
                                       format.real ? SV_FLOAT32 : SV_UINT32, format,
                                       sv_narrow(own->results[at])));
    sv_define_result(self, first);
}

static void access(sv_translator *self, const sv_image_words *words) {
    request own = begin_at(self, words->action, words->image);
    if (words->action == SV_IMAGE_SAMPLE || words->action == SV_IMAGE_GATHER)
        place_sample(self, &own, words);
    else place_texel(self, &own, words->coordinate);
    fill(self, &own.slots[SV_SLOT_LOD], 1, words->lod ? words->lod : words->bias, 0);
    fill(self, &own.slots[SV_SLOT_SAMPLE], 1, words->sample ? words->sample : words->component, 0);
    fill(self, &own.slots[SV_SLOT_OFFSETS], 3, words->offset, 0);
    fill(self, &own.slots[SV_SLOT_GRADIENTS], 4, words->texel, 0);
    if (words->offsets) gather_at_offsets(self, &own, words->offsets);
    else finish(self, &own);
    if (words->action != SV_IMAGE_WRITE) define_result(self, &own, words->is_sparse);
}

/* The step gives a width, a height, a depth and the layers. */
static void query_size(sv_translator *self) {
    request own = begin_at(self, SV_IMAGE_SIZE, SV_OpImageQuerySize_Image);
    if (self->own.opcode == SV_OpImageQuerySizeLod)
        fill(self, &own.slots[SV_SLOT_LOD], 1, SV_OpImageQuerySizeLod_LevelOfDetail, 0);
    finish(self, &own);
    own.results[own.step.detail & SV_IS_CUBE ? 2 : own.step.size] = own.results[3];
    define_result(self, &own, false);
}

static void query(sv_translator *self, uint32_t action, uint32_t wanted) {
    request own = begin_at(self, action, SV_OpImageQueryLod_SampledImage);
    if (action == SV_IMAGE_LOD) {
        fill(self, &own.slots[SV_SLOT_COORDINATES], own.step.size, SV_OpImageQueryLod_Coordinate,
             0);
        add_implicit_gradients(self, &own);
    }
    finish(self, &own);
    own.results[0] = own.results[wanted];
    define_result(self, &own, false);
}

static void texel_pointer(sv_translator *self) {
    uint32_t type = sv_pointee(self->module, sv_operand_type(self, SV_OpImageTexelPointer_Image));
    sv_scalars variable = sv_operand_value(self, SV_OpImageTexelPointer_Image);
    request own = begin(self, SV_IMAGE_OFFSET, type,
                        sv_load_value(self, variable, type, SV_StorageClass_UniformConstant));
    place_texel(self, &own, SV_OpImageTexelPointer_Coordinate);
    fill(self, &own.slots[SV_SLOT_SAMPLE], 1, SV_OpImageTexelPointer_Sample, 0);
    finish(self, &own);
    sv_scalars pointer = sv_single(self, (sv_scalar){own.results[0], own.slots[SV_SLOT_IMAGE]});
    pointer.variable = variable.variable;
    sv_define(self, sv_word(self->own, SV_OpImageTexelPointer_Result), pointer);
}

bool sv_translate_image(sv_translator *self) {
    sv_image_words words = sv_image_words_of(self->own);
    uint32_t result = sv_word(self->own, SV_OpSampledImage_Result);
    switch (self->own.opcode) {
    case SV_OpSampledImage: {
        uint32_t image = sv_operand_scalar(self, SV_OpSampledImage_Image).low;
        sv_define(
            self, result,
            sv_single(self,
                      (sv_scalar){image, sv_operand_scalar(self, SV_OpSampledImage_Sampler).high}));
        break;
    }
    case SV_OpImageSparseTexelsResident:
        sv_define(self, result, sv_single(self, sv_constant(self, 1)));
        break;
    case SV_OpImageQuerySize:
    case SV_OpImageQuerySizeLod: query_size(self); break;
    case SV_OpImageQueryLevels: query(self, SV_IMAGE_COUNTS, 0); break;
    case SV_OpImageQuerySamples: query(self, SV_IMAGE_COUNTS, 1); break;
    case SV_OpImageQueryLod: query(self, SV_IMAGE_LOD, 0); break;
    case SV_OpImageTexelPointer: texel_pointer(self); break;
    default:
        if (words.action == SV_IMAGE_NONE) return false;
        access(self, &words);
    }
    return true;
}
