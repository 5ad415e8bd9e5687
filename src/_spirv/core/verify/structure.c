/* A shader's structured control flow: constructs nest, and are left only in the allowed ways. */
#include "verifier.h"

#include <stdlib.h>

#include "core/analysis/dominators.h"

/* What encloses a block. All of these are headers, or SV_NONE. */
typedef struct {
    uint32_t construct, loop;
    uint32_t choice; /* the innermost switch inside that loop */
    bool continues;  /* it is in that loop's continue construct */
} nesting;

typedef struct {
    nesting around;
    uint32_t merge_of, continue_of; /* the header that names it, + 1 */
    uint32_t back_edges;
} block_facts;

typedef struct {
    sv_verifier *verifier;
    const sv_blocks *function;
    uint32_t *dominators, *spans, *in_order;
    block_facts *facts;
} checker;

static uint32_t label_of(const checker *self, uint32_t block) {
    return sv_word(sv_instruction_at(self->verifier->module, self->function->blocks[block].first),
                   SV_OpLabel_Result);
}

static void blame(const checker *self, uint32_t block, const char *before, uint32_t other,
                  const char *after) {
    sv_turn_to(self->verifier, self->function->blocks[block].terminator);
    sv_report(self->verifier, "structure", "%s%%%u%s", before, label_of(self, other), after);
}

static bool ends_with(const checker *self, uint32_t block, uint32_t opcode) {
    return sv_instruction_at(self->verifier->module, self->function->blocks[block].terminator)
               .opcode == opcode;
}

static void claim_targets(checker *self, uint32_t header) {
    const sv_block *block = &self->function->blocks[header];
    if (block->merge == SV_NONE) return;
    if (self->facts[block->merge].merge_of != 0)
        blame(self, header, "", block->merge, " is already another construct's merge block");
    self->facts[block->merge].merge_of = header + 1;
    if (sv_dominator_rank(self->spans, header) == SV_NONE) return;
    if (!sv_dominates(self->spans, header, block->merge))
        blame(self, header, "its merge block ", block->merge, " can be reached without it");
    if (block->continue_target == SV_NONE) return;
    self->facts[block->continue_target].continue_of = header + 1;
    if (!sv_dominates(self->spans, header, block->continue_target))
        blame(self, header, "its continue target ", block->continue_target,
              " can be reached without it");
}

/* What encloses the blocks that a block branches to, unless they leave a construct. */
static nesting inside(const checker *self, uint32_t block) {
    nesting around = self->facts[block].around;
    const sv_block *header = &self->function->blocks[block];
    if (header->continue_target != SV_NONE)
        return (nesting){block, block, SV_NONE, header->continue_target == block};
    if (header->merge != SV_NONE) around.construct = block;
    if (header->merge != SV_NONE && ends_with(self, block, SV_OpSwitch)) around.choice = block;
    return around;
}

static void find_nesting(checker *self, uint32_t block) {
    block_facts *facts = &self->facts[block];
    uint32_t header = facts->continue_of - 1, merged = facts->merge_of - 1;
    if (header != SV_NONE && header != block && sv_dominates(self->spans, header, block))
        facts->around = (nesting){header, header, SV_NONE, true};
    else if (merged != SV_NONE && merged != block && sv_dominates(self->spans, merged, block))
        facts->around = self->facts[merged].around;
    else if (block != 0) facts->around = inside(self, self->dominators[block]);
    else facts->around = (nesting){SV_NONE, SV_NONE, SV_NONE, false};
}

static bool is_merge_of(const checker *self, uint32_t header, uint32_t block) {
    return header != SV_NONE && self->function->blocks[header].merge == block;
}

static bool is_exit(const checker *self, nesting from, uint32_t to) {
    return is_merge_of(self, from.construct, to) || is_merge_of(self, from.loop, to) ||
           is_merge_of(self, from.choice, to) ||
           (from.loop != SV_NONE && self->function->blocks[from.loop].continue_target == to);
}

/* Whether the edge enters or leaves nothing, and so is a way on within its construct. */
static bool check_edge(checker *self, uint32_t from, uint32_t to) {
    nesting here = inside(self, from), there = self->facts[to].around;
    if (sv_dominates(self->spans, to, from)) {
        self->facts[to].back_edges++;
        if (self->function->blocks[to].continue_target == SV_NONE)
            blame(self, from, "it branches back to ", to, ", which is no loop's header");
        else if (!sv_dominates(self->spans, self->function->blocks[to].continue_target, from))
            blame(self, from, "only the continue construct may branch back to ", to, "");
        return false;
    }
    if (is_exit(self, here, to)) return false;
    if (here.construct != there.construct || here.continues != there.continues)
        blame(self, from, "the branch to ", to,
              " enters or leaves a construct in a way that isn't allowed");
    return true;
}

static void check_branch(checker *self, uint32_t from) {
    const sv_block *block = &self->function->blocks[from];
    const uint32_t *targets = self->function->edges;
    uint32_t ways_on = 0;
    for (uint32_t at = block->edges; at < block->edges + block->edge_count; at++)
        if (at == block->edges || targets[at] != targets[at - 1])
            ways_on += check_edge(self, from, targets[at]) && self->dominators[targets[at]] == from;
    if (block->merge != SV_NONE || (ways_on < 2 && !ends_with(self, from, SV_OpSwitch))) return;
    sv_turn_to(self->verifier, block->terminator);
    sv_report(self->verifier, "structure", "it needs an OpSelectionMerge before it");
}

static void check_blocks(checker *self) {
    uint32_t count = self->function->count, reached = self->spans[1];
    for (uint32_t block = 0; block < count; block++) {
        claim_targets(self, block);
        uint32_t rank = sv_dominator_rank(self->spans, block);
        if (rank != SV_NONE) self->in_order[rank] = block;
    }
    for (uint32_t rank = 0; rank < reached; rank++) find_nesting(self, self->in_order[rank]);
    for (uint32_t rank = 0; rank < reached; rank++) check_branch(self, self->in_order[rank]);
    for (uint32_t rank = 0; rank < reached; rank++) {
        uint32_t block = self->in_order[rank];
        if (self->function->blocks[block].continue_target != SV_NONE &&
            self->facts[block].back_edges != 1)
            blame(self, block, "exactly one block must branch back to the loop's header ", block,
                  "");
    }
}

void sv_check_structure(sv_verifier *verifier) {
    size_t count = verifier->function.count;
    checker self = {.verifier = verifier, .function = &verifier->function};
    sv_blocks structured;
    sv_block_store store = {0};
    sv_error error;
    self.facts = sv_verifier_memory(verifier, count, sizeof *self.facts);
    self.dominators = sv_verifier_memory(verifier, count * 4, sizeof(uint32_t));
    if (!verifier->failed) {
        self.in_order = self.dominators + count;
        self.spans = self.dominators + count * 2;
        verifier->failed =
            !sv_add_structural_edges(self.function, &structured, &store, &error) ||
            !sv_blocks_analyse(&structured, self.dominators, NULL, &error) ||
            !sv_dominator_spans((uint32_t)count, self.dominators, self.spans, &error);
    }
    if (!verifier->failed) check_blocks(&self);
    sv_block_store_free(&store);
    free(self.facts);
    free(self.dominators);
}
