/* Brings operations of every width to the kernels. A narrow float is computed as a 32-bit one,
 * which has enough bits that rounding its sum, product, quotient or root again does no harm. */
#include "kernels.h"

#include "core/support/processor.h"
#include "generated/constants.h"

enum { CHUNK = 256 };

static const sv_kernels *kernels(size_t count) {
#if SV_BUILDS_AVX2
    if (count > 1 && sv_has_avx2()) return &sv_avx2_kernels;
#endif
    (void)count;
    return &sv_portable_kernels;
}

static bool is_plain(const sv_operation *operation) {
    return operation->rounding == 0 || operation->to.real == NULL;
}

static bool is_half(sv_number_format format) {
    return format.real && format.width == 16 && format.real->encoding == SV_NONE;
}

sv_kernel sv_kernel_of(const sv_operation *operation) {
    sv_number_format from = operation->from, to = operation->to;
    if (operation->rounding != 0) return NULL;
    if (from.width == 32 && to.width == 32) return kernels(CHUNK)->words[operation->code];
    bool has_halves = is_half(from) && (is_half(to) || (!to.real && to.width == 32));
    return has_halves && sv_has_lane_kernel(operation) ? kernels(CHUNK)->halves[operation->code]
                                                       : NULL;
}

static bool is_narrow_float(sv_number_format format) { return format.real && format.width < 32; }

bool sv_has_lane_kernel(const sv_operation *operation) {
    sv_number_format from = operation->from, to = operation->to;
    SV_TRY(is_plain(operation) && (!from.real || from.width >= 16) && (!to.real || to.width >= 16));
    /* These would round twice. A narrow float's exponent is no float. */
    if (is_narrow_float(from) &&
        (operation->code == SV_DO_FmaKHR || operation->code == SV_DO_Ldexp))
        return false;
    if (!from.real && to.real)
        return to.width == 64 ||
               (from.width <= 32 && (to.width == 32 || to.real->encoding == SV_NONE));
    return !(is_narrow_float(to) && from.width == 64);
}

/* Room for the operands and the result of one chunk, in another format. */
typedef struct {
    uint32_t floats[4][CHUNK], doubles[4][2][CHUNK], unused[CHUNK];
} scratch;

static const uint32_t ZEROS[CHUNK];

static sv_lanes chunk_of(const sv_lanes *lanes, size_t first) {
    sv_lanes chunk = *lanes;
    for (sv_numbers *operand = chunk.operands; operand < chunk.operands + 3; operand++) {
        operand->low += operand->is_uniform ? 0 : first;
        operand->high += operand->is_uniform ? 0 : first;
    }
    chunk.low += first;
    chunk.high += first;
    if (lanes->mask != NULL) chunk.mask += first;
    chunk.count = lanes->count - first < CHUNK ? lanes->count - first : CHUNK;
    return chunk;
}

/* A float of at most 32 bits as one of 32 or 64, in a row of the scratch. */
static sv_numbers widened(sv_number_format format, sv_numbers in, size_t count, bool to_double,
                          scratch *room, size_t row) {
    const sv_kernels *all = kernels(count);
    sv_numbers floats = {in.low, ZEROS, in.is_uniform};
    if (in.is_uniform) count = SV_RUN;
    if (format.width == 16) {
        (is_half(format) ? all->from_halves : all->from_bfloats)(room->floats[row], in.low, count);
        floats.low = room->floats[row];
    }
    if (!to_double) return floats;
    sv_lanes lanes = {
        {floats, floats, floats}, room->doubles[row][0], room->doubles[row][1], NULL, count, 1};
    all->to_doubles(&(sv_operation){.from.width = 32, .to.width = 64}, &lanes);
    return (sv_numbers){lanes.low, lanes.high, in.is_uniform};
}

static void widen_operands(const sv_operation *operation, sv_lanes *lanes, bool to_double,
                           scratch *room) {
    for (size_t at = 0; operation->from.real && operation->from.width < 64 && at < lanes->arity;
         at++)
        lanes->operands[at] =
            widened(operation->from, lanes->operands[at], lanes->count, to_double, room, at);
}

/* The operands are of at most 32 bits, and the result is a float of at most 32 or a bool. */
static void compute_as_words(const sv_operation *operation, sv_lanes *lanes, scratch *room) {
    const sv_kernels *all = kernels(lanes->count);
    widen_operands(operation, lanes, false, room);
    const uint32_t *first = lanes->operands[0].low;
    if (operation->code == SV_DO_ConvertSToF) {
        sv_lanes extended = *lanes;
        first = extended.low = room->floats[0];
        all->resize(&(sv_operation){SV_DO_SConvert, operation->from, {NULL, 32, true}, 0},
                    &extended);
    }
    bool narrows = is_narrow_float(operation->to);
    uint32_t varying = 0;
    for (uint32_t at = 0; at < 3; at++) varying |= (uint32_t)!lanes->operands[at].is_uniform << at;
    all->words[operation->code](narrows ? room->floats[3] : lanes->low, first,
                                lanes->operands[1].low, lanes->operands[2].low, lanes->count,
                                varying);
    if (narrows)
        (is_half(operation->to) ? all->to_halves : all->to_bfloats)(lanes->low, room->floats[3],
                                                                    lanes->count);
}

static void compute_chunk(const sv_operation *operation, sv_lanes *lanes, scratch *room) {
    const sv_kernels *all = kernels(lanes->count);
    sv_number_format from = operation->from, to = operation->to;
    bool resizes = operation->code == SV_DO_UConvert || operation->code == SV_DO_SConvert;
    if (to.width <= 32) lanes->high = room->unused;
    if (from.width <= 32 && to.width <= 32 && resizes) {
        all->resize(operation, lanes);
    } else if (from.width <= 32 && to.width <= 32 && (to.real || (from.real && to.width == 32))) {
        compute_as_words(operation, lanes, room);
    } else if (to.real && to.width == 32) {
        all->to_floats(operation, lanes);
    } else {
        widen_operands(operation, lanes, true, room);
        all->pairs[operation->code](operation, lanes);
    }
}

void sv_compute_each(const sv_operation *operation, sv_lanes *lanes) {
    scratch room;
    if (operation->from.width == 64 && operation->to.width == 64) {
        kernels(lanes->count)->pairs[operation->code](operation, lanes);
        return;
    }
    for (size_t first = CHUNK; first < lanes->count; first += CHUNK) {
        sv_lanes chunk = chunk_of(lanes, first);
        compute_chunk(operation, &chunk, &room);
    }
    if (lanes->count > CHUNK) lanes->count = CHUNK;
    compute_chunk(operation, lanes, &room);
}

static bool passes_screens(const sv_flaw_screen *screens, const sv_operation *operation,
                           uint32_t flaws, const sv_lanes *lanes) {
    while (flaws != 0 && !screens[sv_lowest_bit(flaws)](operation, lanes)) flaws &= flaws - 1;
    return flaws == 0;
}

SV_NOINLINE bool has_flaw_in_pairs(const sv_operation *operation, uint32_t flaws,
                                   const sv_lanes *lanes) {
    scratch room;
    for (size_t first = 0; first < lanes->count; first += CHUNK) {
        sv_lanes chunk = chunk_of(lanes, first);
        widen_operands(operation, &chunk, true, &room);
        if (operation->to.real && operation->to.width < 64) {
            widened(operation->to, (sv_numbers){.low = chunk.low}, chunk.count, true, &room, 3);
            chunk.low = room.doubles[3][0];
            chunk.high = room.doubles[3][1];
        } else if (operation->to.width <= 32) {
            chunk.high = memset(room.unused, 0, sizeof room.unused);
        }
        if (!passes_screens(kernels(chunk.count)->pair_screens, operation, flaws, &chunk))
            return true;
    }
    return false;
}

bool sv_has_flaw_anywhere(const sv_operation *operation, uint32_t flaws, const sv_lanes *lanes) {
    if (operation->from.width != 32 || operation->to.width != 32)
        return has_flaw_in_pairs(operation, flaws, lanes);
    return !passes_screens(kernels(lanes->count)->word_screens, operation, flaws, lanes);
}
