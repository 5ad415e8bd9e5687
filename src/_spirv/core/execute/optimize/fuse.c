/* A fused step rounds as its two did, and only spares a pass over the lanes. */
#include "optimizer.h"

/* The operator for a sum whose operand at `place` is a product, or SV_DO_NOTHING. */
static sv_operator fused_operator(sv_operator sum, sv_operator product, uint32_t place) {
    if (product == SV_DO_IMul) return sum == SV_DO_IAdd ? SV_DO_ProductPlus : SV_DO_NOTHING;
    if (product != SV_DO_FMul) return SV_DO_NOTHING;
    if (sum == SV_DO_FSub) return place == 0 ? SV_DO_ProductMinus : SV_DO_MinusProduct;
    return sum == SV_DO_FAdd ? SV_DO_Fma : SV_DO_NOTHING;
}

/* A narrower float is computed as a wider one, so its product wouldn't be rounded. */
static bool rounds_each_result(const sv_operation *operation) {
    return operation->rounding == 0 && operation->to.width >= 32;
}

/* A finding must still name the instruction that made the bad value. */
static bool hides_a_finding(const sv_optimizer *self, const sv_step *sum, const sv_step *product) {
    return self->program->recipe.checks &&
           (sum->number != product->number || sum->operate.flaws != SV_IF(MAKES_NAN) ||
            product->operate.flaws != SV_IF(MAKES_NAN));
}

static bool is_operation(const sv_step *step) {
    return step->kind == SV_STEP_OPERATE || step->kind == SV_STEP_OPERATE_WIDE;
}

static bool fuse(sv_optimizer *self, sv_step *sum, uint32_t place, uint32_t block_start) {
    size_t words = sum->result_count;
    uint32_t *terms = self->arguments + sum->first + words, *term = terms + place * words;
    uint32_t index = self->lives[*term].defined_at;
    const sv_step *product = &self->steps[index];
    const uint32_t *results = self->arguments + product->first;
    SV_TRY(index >= block_start && is_operation(product) && product->kind == sum->kind);
    for (size_t word = 0; word < words; word++)
        SV_TRY(results[word] == term[word] && self->lives[term[word]].reads == 1);
    sv_operation *operation = &sum->operate.operation;
    sv_operator code = fused_operator(operation->code, product->operate.operation.code, place);
    SV_TRY(code != SV_DO_NOTHING && rounds_each_result(operation) &&
           rounds_each_result(&product->operate.operation) && !hides_a_finding(self, sum, product));
    memcpy(terms + 2 * words, terms + (1 - place) * words, words * sizeof *terms);
    memcpy(terms, results + words, 2 * words * sizeof *terms);
    operation->code = code;
    sum->operate.kernel = sv_kernel_of(operation);
    sum->operate.arity = 3;
    return self->is_dropped[index] = true;
}

void sv_fuse_products(sv_optimizer *self) {
    uint32_t block_start = sv_block_at(self->program, SV_ENTRY_BLOCK)->first_step;
    for (uint32_t index = block_start; index < self->step_count; index++) {
        sv_step *step = &self->steps[index];
        if (sv_step_is(step, SV_ENDS_BLOCK)) block_start = index + 1;
        if (self->is_dropped[index] || !is_operation(step)) continue;
        if (!fuse(self, step, 1, block_start)) fuse(self, step, 0, block_start);
        self->lives[self->arguments[step->first]].defined_at = index;
    }
}
