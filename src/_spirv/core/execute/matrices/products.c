/* The step that multiplies cooperative matrices. It gathers each subgroup's registers into whole
 * matrices, row by row, and deals the result out again. */
#include "products.h"

#include "core/execute/run/shadows.h"
#include "core/support/processor.h"

#include <math.h>
#include <stdlib.h>

#define MULTIPLY_WORDS sv_portable_multiply_words
#include "product_loops.h"

static void multiply_words(const sv_factors *self) {
#if SV_BUILDS_AVX2
    if (sv_has_avx2()) {
        sv_avx2_multiply_words(self);
        return;
    }
#endif
    sv_portable_multiply_words(self);
}

static uint64_t given_at(const sv_factors *self, size_t at) {
    return self->given[at] |
           (self->is_wide ? (uint64_t)self->given[self->given_count + at] << 32 : 0);
}

/* Where the two factors of one term of an element's sum are. */
typedef struct {
    size_t a, b;
} term;

static term term_of(const sv_factors *self, size_t element, size_t inner) {
    return (term){element / self->columns * self->depth + inner,
                  self->b + inner * self->columns + element % self->columns};
}

static void multiply_pairs(const sv_factors *self) {
    for (size_t element = 0, count = self->rows * self->columns; element < count; element++) {
        uint64_t sum = given_at(self, self->c + element);
        for (size_t inner = 0; inner < self->depth; inner++) {
            term at = term_of(self, element, inner);
            uint64_t a = given_at(self, at.a), b = given_at(self, at.b);
            sum = self->is_float
                      ? sv_double_bits(sv_as_double(sum) + sv_as_double(a) * sv_as_double(b))
                      : sum + a * b;
        }
        self->sums[element] = (uint32_t)sum;
        self->sums[count + element] = (uint32_t)(sum >> 32);
    }
}

static bool is_nan(const sv_factors *self, uint64_t bits) {
    if (!self->is_float) return false;
    return self->is_wide ? isnan(sv_as_double(bits)) : isnan(sv_as_float((uint32_t)bits));
}

static uint32_t mark_at(const sv_factors *self, size_t at) {
    return sv_max(self->given_marks[at],
                  self->is_wide ? self->given_marks[self->given_count + at] : 0);
}

/* A good zero decides a product of integers. */
static bool decides(const sv_factors *self, size_t at) {
    return !self->is_float && mark_at(self, at) == 0 && given_at(self, at) == 0;
}

/* An element is bad if any that it is made of is, or if it is a NaN that was made of numbers. */
static uint32_t mark_of(sv_batch *batch, const sv_factors *self, size_t element, bool is_new_nan) {
    uint32_t mark = mark_at(self, self->c + element);
    is_new_nan &= !is_nan(self, given_at(self, self->c + element));
    for (size_t inner = 0; inner < self->depth; inner++) {
        term at = term_of(self, element, inner);
        is_new_nan &= !is_nan(self, given_at(self, at.a)) && !is_nan(self, given_at(self, at.b));
        if (!decides(self, at.a) && !decides(self, at.b))
            mark = sv_max(mark, sv_max(mark_at(self, at.a), mark_at(self, at.b)));
    }
    if (mark == 0 && is_new_nan) return sv_mark_of(batch, SV_CAUSE_MAKES_NAN);
    return mark & ~SV_IS_PARTIAL;
}

SV_INLINE void copy_lanes(uint32_t *to, const uint32_t *from, size_t count) {
    if (count < SV_STRIP) memcpy(to, from, count * sizeof *to);
    else
        for (size_t at = 0; at < count; at += SV_STRIP)
            memcpy(to + at, from + at, SV_STRIP * sizeof *to);
}

static void spread_marks(sv_batch *batch, const sv_factors *self, size_t first) {
    size_t size = batch->program->recipe.subgroup_size, count = self->rows * self->columns;
    uint32_t any = 0;
    for (uint32_t which = 0; which < batch->step->operand_count; which++) {
        const uint32_t *marks = sv_operand_shadow(batch, which) + first;
        copy_lanes(self->given_marks + which * size, marks, size);
        for (size_t lane = 0; sv_has_shadow(batch, which) && lane < size; lane++)
            any |= marks[lane];
    }
    for (size_t element = 0; element < count; element++) {
        uint64_t high = self->is_wide ? self->sums[count + element] : 0;
        bool has_nan = is_nan(self, self->sums[element] | high << 32);
        uint32_t mark = any != 0 || has_nan ? mark_of(batch, self, element, has_nan) : 0;
        for (size_t at = element; mark != 0 && at < batch->step->result_count * size; at += count)
            sv_result_shadow(batch, (uint32_t)(at / size))[first + at % size] = mark;
    }
}

/* An invocation that isn't active gives zeros. */
static void gather(const sv_batch *batch, uint32_t *given, size_t first) {
    size_t size = batch->program->recipe.subgroup_size, count = batch->step->operand_count;
    for (size_t which = 0; which < count; which++)
        copy_lanes(given + which * size, sv_lanes_of(batch, batch->operands[which]) + first, size);
    if (batch->active_count == batch->lanes) return;
    for (size_t which = 0; which < count; which++)
        for (size_t lane = 0; lane < size; lane++)
            given[which * size + lane] &= batch->active[first + lane];
}

static void deal(const sv_batch *batch, const uint32_t *sums, size_t first) {
    size_t size = batch->program->recipe.subgroup_size, count = batch->step->result_count;
    for (size_t which = 0; which < count; which++)
        copy_lanes(sv_lanes_of(batch, batch->results[which]) + first, sums + which * size, size);
}

static bool has_active_lane(const sv_batch *batch, size_t first, size_t size) {
    for (size_t lane = first; lane < first + size && lane < batch->end; lane++)
        if (batch->active[lane]) return true;
    return false;
}

void sv_run_multiply(sv_batch *self) {
    const sv_step *step = self->step;
    size_t size = self->program->recipe.subgroup_size;
    size_t given_words = step->operand_count * size, sum_words = step->result_count * size;
    sv_factors work = {.rows = step->product.rows,
                       .columns = step->product.columns,
                       .depth = step->product.depth,
                       .is_float = step->product.is_float,
                       .is_wide = step->product.words > 1,
                       .given = calloc(2 * given_words + sum_words, sizeof(uint32_t))};
    if (work.given == NULL) {
        sv_fail_machine(self->machine);
        return;
    }
    work.b = work.rows * work.depth;
    work.c = work.b + work.depth * work.columns;
    work.given_count = work.c + work.rows * work.columns;
    work.given_marks = work.given + given_words;
    work.sums = work.given_marks + given_words;
    for (uint32_t which = 0; which < step->operand_count; which++) (void)sv_operand(self, which);
    for (uint32_t which = 0; which < step->result_count; which++) (void)sv_result(self, which);
    for (size_t first = self->first & ~(size - 1); first < self->end; first += size) {
        if (!has_active_lane(self, first, size)) continue;
        gather(self, work.given, first);
        if (work.is_wide) multiply_pairs(&work);
        else multiply_words(&work);
        deal(self, work.sums, first);
        if (self->checks) spread_marks(self, &work, first);
    }
    free(work.given);
    sv_spend(self, (uint64_t)self->active_count * step->result_count * work.depth / SV_STRIP);
}
