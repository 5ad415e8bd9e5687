/* Image instructions. A lookup is one step; a single texel is found, and then read or written. */
#include "translator.h"

#include <math.h>

#include "core/analysis/image_operands.h"

/* The image that the instruction in hand works on. */
typedef struct {
    sv_instruction type;
    sv_lookup_form form;
    uint32_t variable, region, sampler;
    bool is_wide; /* it has one channel of 64 bits, whose words pass for two channels */
} image;

/* The operand at a word as 32-bit numbers, in up to `count` registers. An absent one gives zeros.
 */
static void fill(sv_translator *self, uint32_t *registers, uint32_t count, uint32_t word,
                 uint32_t first) {
    if (word == 0) return;
    sv_scalars value = sv_slice(sv_operand_value(self, word), first, count);
    uint32_t type = sv_without_arrays(self->module, sv_operand_type(self, word));
    sv_number_format format = sv_format_of(self, type);
    sv_operator code = format.real        ? SV_DO_FConvert
                       : format.is_signed ? SV_DO_SConvert
                                          : SV_DO_UConvert;
    for (uint32_t at = 0; at < value.count; at++)
        registers[at] = sv_convert(self, code, format, format.real ? SV_FLOAT32 : SV_UINT32,
                                   sv_scalar_at(self, value, at))
                            .low;
}

/* Only a storage image's counts, and only if it is of the kind that the shader reads. */
static sv_texel_format declared_format(sv_instruction type, sv_shape texel) {
    sv_texel_format format = sv_image_format(sv_word(type, SV_OpTypeImage_ImageFormat));
    bool is_integer = format.kind == SV_TEXEL_UINT || format.kind == SV_TEXEL_SINT;
    bool counts =
        sv_word(type, SV_OpTypeImage_Sampled) == 2 && is_integer == (texel.scalar == SV_OpTypeInt);
    return counts ? format : (sv_texel_format){0};
}

static image image_of(sv_translator *self, uint32_t type_id, sv_scalars value) {
    sv_instruction type = sv_image_type(self->module, type_id);
    uint32_t dim = sv_word(type, SV_OpTypeImage_Dim);
    sv_shape texel = sv_shape_of(self->module, sv_word(type, SV_OpTypeImage_SampledType));
    bool is_wide = texel.width > 32;
    sv_texel_format format = declared_format(type, texel);
    if (dim > SV_Dim_SubpassData) sv_refuse(self, sv_say("the engine lacks tile images"));
    if (is_wide && (texel.scalar != SV_OpTypeInt || (format.bits[0] != 0 && format.bits[0] != 64)))
        sv_refuse(self, sv_say("a 64-bit image must have the format R64i or R64ui"));
    sv_scalar regions = sv_scalar_at(self, value, 0);
    sv_expect_uniform_descriptor(self, value, regions.low);
    const sv_scalars sampler = {.variable = value.sampler_variable,
                                .is_non_uniform = value.sampler_is_non_uniform};
    if (sampler.variable != 0) sv_expect_uniform_descriptor(self, sampler, regions.high);
    return (image){type,
                   {.axes = sv_image_axes(type),
                    .is_cube = dim == SV_Dim_Cube,
                    .is_unnormalized = dim == SV_Dim_Rect,
                    .is_integer = texel.scalar == SV_OpTypeInt,
                    .format = format},
                   value.variable,
                   regions.low,
                   regions.high,
                   is_wide};
}

static image image_at(sv_translator *self, uint32_t word) {
    return image_of(self, sv_operand_type(self, word), sv_operand_value(self, word));
}

/* Gives the texel's offset. Without a sampler, a cube is an array of squares, and an input
 * attachment is read at the pixel. */
static uint32_t find_texel(sv_translator *self, const image *source, const sv_image_words *words) {
    uint32_t operands[SV_TEXEL_OPERANDS] = {source->region}, *place = &operands[SV_TEXEL_PLACE];
    uint32_t axes = source->form.is_cube ? 2 : source->form.axes, offsets[3] = {SV_ZERO};
    fill(self, place, axes, words->coordinate, 0);
    if (source->form.is_cube || sv_word(source->type, SV_OpTypeImage_Arrayed))
        fill(self, &operands[SV_TEXEL_LAYER], 1, words->coordinate, axes);
    fill(self, &operands[SV_TEXEL_LEVEL], 1, words->lod, 0);
    fill(self, &operands[SV_TEXEL_SAMPLE], 1, words->sample, 0);
    fill(self, offsets, 3, words->offset, 0);
    bool is_at_pixel = sv_word(source->type, SV_OpTypeImage_Dim) == SV_Dim_SubpassData;
    for (uint32_t axis = 0; is_at_pixel && axis < 2; axis++)
        offsets[axis] = sv_convert(self, SV_DO_ConvertFToS, SV_FLOAT32, SV_UINT32,
                                   sv_narrow(sv_built_in(self, SV_BuiltIn_FragCoord, axis)))
                            .low;
    for (uint32_t axis = 0; axis < 3; axis++)
        place[axis] = sv_apply_words(self, SV_DO_IAdd, place[axis], offsets[axis]);
    /* Vulkan discards a write outside an image, but not one outside a texel buffer. */
    sv_step step = {
        .kind = SV_STEP_TEXEL,
        .texel = {.may_be_missing = words->action == SV_IMAGE_WRITE &&
                                    sv_word(source->type, SV_OpTypeImage_Dim) != SV_Dim_Buffer,
                  .is_read = words->action == SV_IMAGE_READ || words->action == SV_IMAGE_FETCH}};
    return sv_emit_one(self, step, operands, SV_TEXEL_OPERANDS);
}

static void access_texel(sv_translator *self, const sv_image_words *words, uint32_t results[4]) {
    image source = image_at(self, words->image);
    uint32_t operands[SV_VALUE + 4] = {find_texel(self, &source, words), source.region};
    sv_step step = {.kind = SV_STEP_READ_TEXEL, .variable = source.variable, .image = source.form};
    step.sharing = sv_plain_sharing(
        self, sv_operand_value(self, words->image), SV_StorageClass_Image,
        (sv_sharing_operands){words->action == SV_IMAGE_WRITE ? words->available : words->visible,
                              words->mask & SV_ImageOperands_NonPrivateTexel,
                              words->mask & SV_ImageOperands_VolatileTexel});
    if (words->action != SV_IMAGE_WRITE) {
        sv_emit(self, step, results, 4, operands, SV_VALUE);
        return;
    }
    step.kind = SV_STEP_WRITE_TEXEL;
    if (source.is_wide) {
        sv_scalar red = sv_operand_scalar(self, words->texel);
        operands[SV_VALUE] = red.low;
        operands[SV_VALUE + 1] = red.high;
    } else {
        fill(self, &operands[SV_VALUE], 4, words->texel, 0);
    }
    sv_emit(self, step, NULL, 0, operands, SV_COUNT(operands));
}

typedef struct {
    sv_step step;
    uint32_t operands[SV_LOOKUP_OPERANDS];
} lookup;

static void project(sv_translator *self, lookup *request, uint32_t word) {
    uint32_t divisor = SV_ZERO, axes = request->step.image.axes;
    fill(self, &divisor, 1, word, axes);
    for (uint32_t at = 0; at <= axes; at++) {
        uint32_t *operand =
            &request->operands[at < axes ? SV_LOOKUP_PLACE + at : SV_LOOKUP_REFERENCE];
        *operand =
            sv_apply(self, SV_DO_FDiv, SV_FLOAT32, sv_narrow(*operand), sv_narrow(divisor)).low;
    }
}

/* Without quads, an implicit level is the first. */
static void add_gradients(sv_translator *self, lookup *request, const sv_image_words *words) {
    sv_lookup_form *form = &request->step.image;
    bool is_implicit = words->is_implicit && sv_has_quads(self);
    form->has_gradients = is_implicit || words->gradients != 0;
    for (uint32_t along = 0; form->has_gradients && along < 2; along++) {
        uint32_t *gradient = &request->operands[SV_LOOKUP_GRADIENTS + along * 3];
        if (!is_implicit) fill(self, gradient, form->axes, words->gradients + along, 0);
        for (uint32_t axis = 0; is_implicit && axis < form->axes; axis++)
            gradient[axis] =
                sv_derivative(self, request->operands[SV_LOOKUP_PLACE + axis], along, false);
    }
}

static lookup lookup_of(sv_translator *self, const sv_image_words *words, sv_lookup_action action) {
    image source = image_at(self, words->image);
    lookup request = {{.kind = SV_STEP_SAMPLE, .variable = source.variable, .image = source.form},
                      {source.region, source.sampler}};
    uint32_t *operands = request.operands, axes = source.form.axes;
    if (source.is_wide) sv_refuse(self, sv_say("the engine can't sample a 64-bit image"));
    request.step.image.action = action;
    request.step.image.compares = words->reference != 0;
    operands[SV_LOOKUP_MIN_LOD] = sv_real(self, SV_FLOAT32, -INFINITY).low;
    fill(self, &operands[SV_LOOKUP_PLACE], axes, words->coordinate, 0);
    if (sv_word(source.type, SV_OpTypeImage_Arrayed))
        fill(self, &operands[SV_LOOKUP_LAYER], 1, words->coordinate, axes);
    fill(self, &operands[SV_LOOKUP_REFERENCE], 1, words->reference, 0);
    fill(self, &operands[SV_LOOKUP_MIN_LOD], 1, words->min_lod, 0);
    fill(self, &operands[SV_LOOKUP_LOD], 1, words->lod ? words->lod : words->bias, 0);
    fill(self, &operands[SV_LOOKUP_COMPONENT], 1, words->component, 0);
    fill(self, &operands[SV_LOOKUP_OFFSETS], 3, words->offset, 0);
    if (words->is_projective) project(self, &request, words->coordinate);
    add_gradients(self, &request, words);
    return request;
}

/* With four offsets, each texel is the one that a gather at its own offset would give last. */
static void look_up(sv_translator *self, const sv_image_words *words, sv_lookup_action action,
                    uint32_t results[4]) {
    lookup request = lookup_of(self, words, action);
    if (words->offsets == 0)
        sv_emit(self, request.step, results, 4, request.operands, SV_LOOKUP_OPERANDS);
    for (uint32_t at = 0; words->offsets != 0 && at < 4; at++) {
        uint32_t gathered[4];
        fill(self, &request.operands[SV_LOOKUP_OFFSETS], 2, words->offsets, at * 2);
        sv_emit(self, request.step, gathered, 4, request.operands, SV_LOOKUP_OPERANDS);
        results[at] = gathered[3];
    }
    if (words->component == 0) return;
    sv_scalar is_missing =
        sv_narrow(sv_apply_words(self, SV_DO_UGreaterThan, request.operands[SV_LOOKUP_COMPONENT],
                                 sv_word_constant(self, 3)));
    for (uint32_t at = 0; at < 4; at++)
        results[at] =
            sv_doubted(self, SV_CAUSE_NO_COMPONENT, sv_narrow(results[at]), is_missing).low;
}

static sv_scalar wide_channel(sv_translator *self, const uint32_t words[4], uint32_t channel) {
    return channel == 0 ? (sv_scalar){words[0], words[1]} : sv_constant(self, channel == 3);
}

/* Every texel is resident, and the code for that is zero. */
static void define_result(sv_translator *self, const uint32_t results[4], bool is_sparse,
                          bool is_texel) {
    uint32_t type = sv_type_of(self->module, self->instruction);
    if (is_sparse) type = sv_part_type(sv_definition(self->module, type), 1);
    sv_number_format format = sv_format_of(self, type);
    uint32_t first = sv_begin_value(self);
    if (is_sparse) sv_add_scalar(self, sv_narrow(SV_ZERO));
    uint32_t count = sv_min(sv_scalar_count(self, sv_type_index(self, type)), 4);
    for (uint32_t at = 0; at < count; at++)
        sv_add_scalar(self, is_texel && format.width > 32
                                ? wide_channel(self, results, at)
                                : sv_convert(self, format.real ? SV_DO_FConvert : SV_DO_UConvert,
                                             format.real ? SV_FLOAT32 : SV_UINT32, format,
                                             sv_narrow(results[at])));
    sv_define_result(self, first);
}

static void access(sv_translator *self, const sv_image_words *words) {
    uint32_t results[4] = {SV_ZERO};
    for (uint32_t mask = words->mask; mask != 0; mask &= mask - 1)
        sv_require_support(self, SV_IMAGE_OPERANDS, 1u << sv_lowest_bit(mask));
    if (words->action == SV_IMAGE_SAMPLE) look_up(self, words, SV_FILTER, results);
    else if (words->action == SV_IMAGE_GATHER) look_up(self, words, SV_GATHER, results);
    else access_texel(self, words, results);
    if (words->action != SV_IMAGE_WRITE) define_result(self, results, words->is_sparse, true);
}

static void query_lod(sv_translator *self) {
    const sv_image_words words = {.is_implicit = true,
                                  .image = SV_OpImageQueryLod_SampledImage,
                                  .coordinate = SV_OpImageQueryLod_Coordinate};
    uint32_t results[4] = {SV_ZERO};
    look_up(self, &words, SV_FIND_LOD, results);
    define_result(self, results, false, false);
}

static void measure(sv_translator *self) {
    uint32_t opcode = self->instruction.opcode, results[SV_MEASURES];
    image source = image_at(self, SV_OpImageQuerySize_Image);
    uint32_t operands[2] = {source.region, SV_ZERO};
    if (opcode == SV_OpImageQuerySizeLod)
        fill(self, &operands[1], 1, SV_OpImageQuerySizeLod_LevelOfDetail, 0);
    sv_emit(self, (sv_step){.kind = SV_STEP_MEASURE, .image = source.form}, results, SV_MEASURES,
            operands, 2);
    if (opcode == SV_OpImageQueryLevels) results[0] = results[SV_MEASURE_LEVELS];
    else if (opcode == SV_OpImageQuerySamples) results[0] = results[SV_MEASURE_SAMPLES];
    else results[source.form.is_cube ? 2 : source.form.axes] = results[SV_MEASURE_LAYERS];
    if (operands[1] != SV_ZERO) {
        sv_scalar is_missing = sv_narrow(
            sv_apply_words(self, SV_DO_UGreaterThanEqual, operands[1], results[SV_MEASURE_LEVELS]));
        for (uint32_t at = 0; at < 4; at++)
            results[at] =
                sv_doubted(self, SV_CAUSE_NO_LEVEL, sv_narrow(results[at]), is_missing).low;
    }
    define_result(self, results, false, false);
}

static void texel_pointer(sv_translator *self) {
    const sv_image_words words = {.coordinate = SV_OpImageTexelPointer_Coordinate,
                                  .sample = SV_OpImageTexelPointer_Sample};
    uint32_t type = sv_pointee(self->module, sv_operand_type(self, SV_OpImageTexelPointer_Image));
    sv_scalars variable = sv_operand_value(self, SV_OpImageTexelPointer_Image);
    image source =
        image_of(self, type, sv_load_value(self, variable, type, SV_StorageClass_UniformConstant));
    sv_scalars pointer =
        sv_single(self, (sv_scalar){find_texel(self, &source, &words), source.region});
    pointer.variable = variable.variable;
    sv_define(self, sv_word(self->instruction, SV_OpImageTexelPointer_Result), pointer);
}

static void combine(sv_translator *self) {
    sv_scalars texels = sv_operand_value(self, SV_OpSampledImage_Image);
    sv_scalars sampler = sv_operand_value(self, SV_OpSampledImage_Sampler);
    sv_scalar regions = {sv_scalar_at(self, texels, 0).low, sv_scalar_at(self, sampler, 0).high};
    sv_scalars combined = sv_single(self, regions);
    combined.variable = texels.variable;
    combined.is_non_uniform = texels.is_non_uniform;
    combined.sampler_variable = sampler.variable;
    combined.sampler_is_non_uniform = sampler.is_non_uniform;
    sv_define(self, sv_word(self->instruction, SV_OpSampledImage_Result), combined);
}

bool sv_translate_image(sv_translator *self) {
    sv_image_words words = sv_image_words_of(self->instruction);
    uint32_t result = sv_word(self->instruction, SV_OpSampledImage_Result);
    switch (self->instruction.opcode) {
    case SV_OpSampledImage: combine(self); break;
    case SV_OpImageSparseTexelsResident:
        sv_define(self, result, sv_single(self, sv_constant(self, 1)));
        break;
    case SV_OpImageQuerySize:
    case SV_OpImageQuerySizeLod:
    case SV_OpImageQueryLevels:
    case SV_OpImageQuerySamples: measure(self); break;
    case SV_OpImageQueryLod: query_lod(self); break;
    case SV_OpImageTexelPointer: texel_pointer(self); break;
    default:
        if (words.action == SV_IMAGE_NONE) return false;
        access(self, &words);
    }
    return true;
}
