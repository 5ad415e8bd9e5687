/* What depends on a lane's place among the others: built-ins, derivatives and subgroups. */
#include "state.h"

bool sv_varies_by_lane(uint32_t built_in) {
    switch (built_in) {
    case SV_BuiltIn_GlobalInvocationId:
    case SV_BuiltIn_LocalInvocationId:
    case SV_BuiltIn_LocalInvocationIndex:
    case SV_BuiltIn_WorkgroupId:
    case SV_BuiltIn_SubgroupId:
    case SV_BuiltIn_SubgroupLocalInvocationId:
    case SV_BuiltIn_VertexIndex:
    case SV_BuiltIn_VertexId:
    case SV_BuiltIn_FragCoord:
    case SV_BuiltIn_HelperInvocation: return true;
    default: return built_in >= SV_BuiltIn_SubgroupEqMask && built_in <= SV_BuiltIn_SubgroupLtMask;
    }
}

static void workgroup_ids(sv_machine *self, uint32_t axis, bool is_global) {
    const sv_program *program = self->program;
    const uint32_t *counts = program->job.counts,
                   *local_ids = self->local_ids + (size_t)axis * self->lanes;
    uint32_t *out = sv_result(self, 0), below = axis == 0   ? 1
                                                : axis == 1 ? counts[0]
                                                            : counts[0] * counts[1];
    for (uint32_t group = 0; group < program->groups_in_batch; group++) {
        uint32_t id = (self->batch * program->groups_in_batch + group) / below % counts[axis];
        size_t first = (size_t)group * program->group_lanes;
        if (!is_global && program->groups_in_batch == 1) sv_set_uniform(self, 0, id);
        else if (!is_global) sv_fill_lanes(out + first, id, program->group_lanes);
        id *= program->job.workgroup_size[axis];
        for (size_t lane = first, end = first + program->group_lanes; is_global && lane < end;
             lane++)
            out[lane] = id + local_ids[lane];
    }
}

/* A word of a mask of the subgroup's lanes from `first` to `end`. */
static uint32_t mask_word(uint32_t first, uint32_t end, uint32_t word) {
    uint32_t low = word * 32;
    return (uint32_t)(sv_low_bits(end > low ? end - low : 0) &
                      ~sv_low_bits(first > low ? first - low : 0));
}

static uint32_t built_in_of(const sv_machine *self, size_t lane) {
    uint32_t size = self->program->job.subgroup_size, own = (uint32_t)lane & (size - 1),
             at = self->step->detail;
    switch (self->step->code) {
    case SV_BuiltIn_LocalInvocationId:
        return self->local_ids[(size_t)(at % 3) * self->lanes + lane];
    case SV_BuiltIn_LocalInvocationIndex: return self->locals[lane];
    case SV_BuiltIn_SubgroupId: return self->locals[lane] / size;
    case SV_BuiltIn_SubgroupLocalInvocationId: return own;
    case SV_BuiltIn_SubgroupEqMask: return mask_word(own, own + 1, at);
    case SV_BuiltIn_SubgroupGeMask: return mask_word(own, size, at);
    case SV_BuiltIn_SubgroupGtMask: return mask_word(own + 1, size, at);
    case SV_BuiltIn_SubgroupLeMask: return mask_word(0, own + 1, at);
    case SV_BuiltIn_SubgroupLtMask: return mask_word(0, own, at);
    case SV_BuiltIn_FragCoord:
        return sv_float_bits(at < 2 ? (float)self->local_ids[(size_t)at * self->lanes + lane] + 0.5f
                                    : (float)(at == 3));
    case SV_BuiltIn_HelperInvocation: return !self->real[lane];
    default: return self->invocations[lane];
    }
}

void sv_run_built_in(sv_machine *self) {
    uint32_t built_in = self->step->code;
    if (built_in == SV_BuiltIn_GlobalInvocationId || built_in == SV_BuiltIn_WorkgroupId) {
        workgroup_ids(self, self->step->detail % 3, built_in == SV_BuiltIn_GlobalInvocationId);
        return;
    }
    uint32_t *out = sv_result(self, 0);
    SV_EACH_LANE(lane) out[lane] = built_in_of(self, lane);
}

/* Where a neighbour isn't active, the quad's other pair stands in, and failing that zero. */
void sv_run_derivative(sv_machine *self) {
    if (sv_is_uniform(self, 0)) {
        sv_set_uniform(self, 0, 0);
        return;
    }
    const uint32_t *values = sv_operand(self, 0), *active = self->active;
    uint32_t *out = sv_result(self, 0);
    size_t along = self->step->code == 0 ? 1 : 2, across = 3 - along;
    if (self->active_count == self->end - self->first && !self->step->detail) {
        for (size_t quad = self->first, end = self->end; quad < end; quad += 4) {
            uint32_t change =
                sv_float_bits(sv_as_float(values[quad + along]) - sv_as_float(values[quad]));
            for (size_t lane = 0; lane < 4; lane++) out[quad + lane] = change;
        }
        sv_inherit_shadows(self, 0, 1);
        return;
    }
    SV_EACH_LANE(lane) {
        size_t from = lane & ~(self->step->detail ? along : 3);
        if (!(active[from] & active[from + along])) from ^= across;
        out[lane] =
            active[from] & active[from + along]
                ? sv_float_bits(sv_as_float(values[from + along]) - sv_as_float(values[from]))
                : 0;
    }
    sv_inherit_shadows(self, 0, 1);
}

static size_t start_of_group(size_t lane, uint32_t size) { return lane & ~(size_t)(size - 1); }

void sv_run_ballot(sv_machine *self) {
    uint32_t size = self->program->job.subgroup_size;
    if (self->checks && !sv_require_defined(self, 0, 1, "a ballot")) return;
    for (size_t first = start_of_group(self->first, size); first < self->end; first += size) {
        uint32_t words[4] = {0};
        for (uint32_t at = 0; at < size; at++)
            words[at / 32] |=
                (uint32_t)(self->active[first + at] && sv_operand_at(self, 0, first + at))
                << at % 32;
        for (uint32_t word = 0; word < 4; word++)
            sv_fill_lanes(sv_result(self, word) + first, words[word], size);
    }
}

void sv_run_shuffle(sv_machine *self) {
    uint32_t size = self->program->job.subgroup_size, *out = sv_result(self, 0);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        uint32_t wanted = sv_operand_at(self, 1, lane);
        size_t from = start_of_group(lane, size) + (wanted & (size - 1));
        bool is_there = wanted < size && self->active[from];
        uint32_t origin = is_there ? sv_operand_shadow(self, 0)[from] : sv_step_mark(self);
        out[lane] = is_there ? sv_operand_at(self, 0, from) : 0;
        if (self->checks && origin != 0) sv_result_shadow(self, 0)[lane] = origin;
    }
    sv_inherit_shadows(self, 1, 2);
}

static void put(sv_machine *self, size_t lane, uint64_t value, uint32_t origin) {
    for (uint32_t word = 0; word < 2; word++) {
        sv_lanes_of(self, self->arguments[word])[lane] = (uint32_t)(value >> 32 * word);
        if (origin != 0) sv_result_shadow(self, word)[lane] = origin;
    }
}

static void reduce_cluster(sv_machine *self, size_t first, size_t end) {
    uint32_t how = self->step->code, origin = 0;
    uint64_t total = sv_pair_at(self, 2, first);
    bool is_first = true,
         is_scan = how == SV_GroupOperation_InclusiveScan || how == SV_GroupOperation_ExclusiveScan;
    for (size_t lane = first; lane < end; lane++) {
        if (!self->active[lane]) continue;
        if (how == SV_GroupOperation_ExclusiveScan) put(self, lane, total, origin);
        uint64_t value = sv_pair_at(self, 0, lane);
        total = is_first ? value : sv_compute(&self->step->operation, total, value, 0);
        origin = sv_max(origin, sv_operand_shadow(self, 0)[lane]);
        is_first = false;
        if (how == SV_GroupOperation_InclusiveScan) put(self, lane, total, origin);
    }
    for (size_t lane = first; !is_scan && lane < end; lane++) put(self, lane, total, origin);
}

void sv_run_reduce(sv_machine *self) {
    uint32_t size = self->step->size;
    (void)sv_result(self, 0);
    (void)sv_result(self, 1);
    for (size_t first = start_of_group(self->first, size); first < self->end; first += size)
        reduce_cluster(self, first, first + size);
}
