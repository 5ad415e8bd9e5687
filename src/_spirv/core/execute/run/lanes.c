/* What depends on a lane's place among the others: built-ins, derivatives and subgroups. */
#include "core/execute/drawing/draw.h"

bool sv_is_computed_built_in(uint32_t built_in) {
    switch (built_in) {
    case SV_BuiltIn_NumWorkgroups:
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

static uint32_t workgroup_id(const sv_batch *self, uint32_t group, uint32_t axis) {
    const uint32_t *counts = self->job->counts;
    uint32_t number = self->number * self->job->groups_in_batch + group;
    for (uint32_t inner = 0; inner < axis; inner++) number /= counts[inner];
    return number % counts[axis];
}

static void workgroup_ids(sv_batch *self, uint32_t axis) {
    uint32_t lanes = self->job->group_lanes;
    if (self->job->groups_in_batch == 1) {
        sv_set_uniform(self, 0, workgroup_id(self, 0, axis));
        return;
    }
    for (uint32_t group = 0; group < self->job->groups_in_batch; group++)
        sv_fill_lanes(self, sv_result(self, 0) + (size_t)group * lanes,
                      workgroup_id(self, group, axis), lanes);
}

static void global_ids(sv_batch *self, uint32_t axis) {
    const uint32_t *local_ids = self->local_ids[axis];
    uint32_t *out = sv_result(self, 0);
    size_t lanes = self->job->group_lanes;
    for (uint32_t group = 0; group < self->job->groups_in_batch; group++) {
        uint32_t base =
            workgroup_id(self, group, axis) * self->program->recipe.workgroup_size[axis];
        for (size_t lane = group * lanes, end = lane + lanes; lane < end; lane++)
            out[lane] = base + local_ids[lane];
    }
}

/* A word of a mask of the subgroup's lanes from `first` to `end`. */
static uint32_t mask_word(uint32_t first, uint32_t end, uint32_t word) {
    uint32_t low = word * 32;
    return (uint32_t)(sv_low_bits(end > low ? end - low : 0) &
                      ~sv_low_bits(first > low ? first - low : 0));
}

static uint32_t built_in_of(const sv_batch *self, size_t lane) {
    uint32_t size = self->program->recipe.subgroup_size, place = (uint32_t)lane & (size - 1),
             at = self->step->built_in.component;
    switch (self->step->built_in.which) {
    case SV_BuiltIn_LocalInvocationId: return self->local_ids[at % 3][lane];
    case SV_BuiltIn_LocalInvocationIndex:
        return sv_host_invocation(self->program, self->locals[lane]);
    case SV_BuiltIn_SubgroupId: return self->locals[lane] / size;
    case SV_BuiltIn_SubgroupLocalInvocationId: return place;
    case SV_BuiltIn_SubgroupEqMask: return mask_word(place, place + 1, at);
    case SV_BuiltIn_SubgroupGeMask: return mask_word(place, size, at);
    case SV_BuiltIn_SubgroupGtMask: return mask_word(place + 1, size, at);
    case SV_BuiltIn_SubgroupLeMask: return mask_word(0, place + 1, at);
    case SV_BuiltIn_SubgroupLtMask: return mask_word(0, place, at);
    case SV_BuiltIn_FragCoord:
        return sv_float_bits(at < 2 ? (float)self->local_ids[at][lane] + 0.5f : (float)(at == 3));
    case SV_BuiltIn_HelperInvocation: return !self->real[lane];
    default: return self->invocations[lane];
    }
}

void sv_run_built_in(sv_batch *self) {
    uint32_t axis = self->step->built_in.component % 3;
    if (self->fragments != NULL && sv_run_drawn_built_in(self)) return;
    switch (self->step->built_in.which) {
    case SV_BuiltIn_NumWorkgroups: sv_set_uniform(self, 0, self->job->counts[axis]); return;
    case SV_BuiltIn_WorkgroupId: workgroup_ids(self, axis); return;
    case SV_BuiltIn_GlobalInvocationId: global_ids(self, axis); return;
    default: break;
    }
    uint32_t *out = sv_result(self, 0);
    SV_EACH_LANE(lane) out[lane] = built_in_of(self, lane);
}

static size_t start_of_group(size_t lane, uint32_t size) { return lane & ~(size_t)(size - 1); }

/* The first of the two lanes whose difference is a lane's derivative, or SV_NONE. Where a neighbour
 * isn't active, the quad's other pair stands in. */
static size_t first_of_pair(const sv_batch *self, size_t lane, size_t along) {
    size_t from = lane & ~(self->step->derivative.is_fine ? along : 3);
    if (!(self->active[from] & self->active[from + along])) from ^= 3 - along;
    return self->active[from] & self->active[from + along] ? from : SV_NONE;
}

static void differentiate(sv_batch *self) {
    if (sv_is_uniform(self, 0)) {
        sv_set_uniform(self, 0, 0);
        return;
    }
    const uint32_t *values = sv_operand(self, 0);
    uint32_t *out = sv_result(self, 0);
    size_t along = self->step->derivative.axis + 1;
    if (self->active_count == self->end - self->first && !self->step->derivative.is_fine) {
        for (size_t quad = self->first, end = self->end; quad < end; quad += 4) {
            uint32_t change =
                sv_float_bits(sv_as_float(values[quad + along]) - sv_as_float(values[quad]));
            for (size_t lane = 0; lane < 4; lane++) out[quad + lane] = change;
        }
        return;
    }
    SV_EACH_LANE(lane) {
        size_t from = first_of_pair(self, lane, along);
        out[lane] =
            from == SV_NONE
                ? 0
                : sv_float_bits(sv_as_float(values[from + along]) - sv_as_float(values[from]));
    }
}

/* A neighbour's bad value spoils a derivative too, even if that one is a helper. */
static void inherit_from_pairs(sv_batch *self) {
    const uint32_t *given = sv_operand_shadow(self, 0);
    uint32_t *marks = sv_result_shadow(self, 0);
    size_t along = self->step->derivative.axis + 1;
    SV_EACH_LANE(lane) {
        size_t from = self->active[lane] ? first_of_pair(self, lane, along) : SV_NONE;
        if (from != SV_NONE)
            marks[lane] = sv_max(given[from], given[from + along]) & ~SV_IS_PARTIAL;
    }
}

void sv_run_derivative(sv_batch *self) {
    const uint32_t *active = self->active;
    differentiate(self);
    if (sv_has_shadow(self, 0) && sv_any_lane(self, sv_operand_shadow(self, 0), active))
        inherit_from_pairs(self);
    if (!self->checks || self->active_count == self->end - self->first) return;
    SV_EACH_LANE(lane) {
        const uint32_t *quad = active + start_of_group(lane, 4);
        if (!active[lane] || quad[0] & quad[1] & quad[2] & quad[3]) continue;
        uint32_t *marks = sv_result_shadow(self, 0);
        marks[lane] = sv_max(marks[lane], sv_mark_of(self, SV_CAUSE_BROKEN_QUAD));
    }
}

void sv_run_ballot(sv_batch *self) {
    uint32_t size = self->program->recipe.subgroup_size;
    sv_require_defined(self, 0, 1, "a ballot");
    for (size_t first = start_of_group(self->first, size); first < self->end; first += size) {
        uint32_t words[4] = {0};
        for (uint32_t at = 0; at < size; at++)
            words[at / 32] |=
                (uint32_t)(self->active[first + at] && sv_operand_at(self, 0, first + at))
                << at % 32;
        for (uint32_t word = 0; word < 4; word++)
            sv_fill_lanes(self, sv_result(self, word) + first, words[word], size);
    }
}

void sv_run_shuffle(sv_batch *self) {
    uint32_t size = self->program->recipe.subgroup_size, *out = sv_result(self, 0);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        uint32_t wanted = sv_operand_at(self, 1, lane);
        size_t from = start_of_group(lane, size) + (wanted & (size - 1));
        bool is_there = wanted < size && self->active[from];
        uint32_t mark = is_there       ? sv_operand_shadow(self, 0)[from]
                        : self->checks ? sv_mark_of(self, SV_CAUSE_INACTIVE_LANE)
                                       : 0;
        out[lane] = is_there ? sv_operand_at(self, 0, from) : 0;
        if (mark != 0) sv_result_shadow(self, 0)[lane] = mark;
    }
    sv_inherit_shadows(self, 1, 2);
}

static void put(sv_batch *self, size_t lane, uint64_t value, uint32_t mark) {
    for (uint32_t word = 0; word < 2; word++) {
        sv_lanes_of(self, self->results[word])[lane] = (uint32_t)(value >> 32 * word);
        if (mark != 0) sv_result_shadow(self, word)[lane] = mark;
    }
}

static void reduce_cluster(sv_batch *self, size_t first, size_t end) {
    uint32_t how = self->step->reduce.how, mark = 0;
    uint64_t total = sv_pair_at(self, 2, first);
    bool is_first = true,
         is_scan = how == SV_GroupOperation_InclusiveScan || how == SV_GroupOperation_ExclusiveScan;
    for (size_t lane = first; lane < end; lane++) {
        if (!self->active[lane]) continue;
        if (how == SV_GroupOperation_ExclusiveScan) put(self, lane, total, mark);
        uint64_t value = sv_pair_at(self, 0, lane);
        total = is_first ? value : sv_compute(&self->step->reduce.operation, total, value, 0);
        for (uint32_t word = 0; word < 2; word++)
            mark = sv_max(mark, sv_operand_shadow(self, word)[lane]) & ~SV_IS_PARTIAL;
        is_first = false;
        if (how == SV_GroupOperation_InclusiveScan) put(self, lane, total, mark);
    }
    for (size_t lane = first; !is_scan && lane < end; lane++) put(self, lane, total, mark);
}

void sv_run_reduce(sv_batch *self) {
    uint32_t size = self->step->reduce.cluster_size;
    (void)sv_result(self, 0);
    (void)sv_result(self, 1);
    for (size_t first = start_of_group(self->first, size); first < self->end; first += size)
        reduce_cluster(self, first, first + size);
}
