#include "access.h"

#include "core/execute/images/texels.h"
#include "core/execute/waiting/waiting.h"

/* What the step in hand does, wherever that is. */
SV_INLINE sv_access describe(const sv_step *step, const sv_region *region) {
    sv_access access = {.region = region, .start = region->start};
    switch (step->kind) {
    case SV_STEP_ATOMIC:
        access.size = step->atomic.operation.to.width / 8;
        access.reads = step->atomic.action != SV_ATOMIC_STORE;
        access.writes = step->atomic.action != SV_ATOMIC_LOAD;
        return access;
    case SV_STEP_READ_TEXEL:
    case SV_STEP_WRITE_TEXEL: access.size = sv_texel_bytes(&region->host->image); break;
    default: access.size = step->access.size; access.start += step->access.offset;
    }
    access.reads = step->result_count > 0;
    access.writes = !access.reads;
    return access;
}

/* Gives where each lane's copy of the region starts, or NULL if they share one. */
SV_INLINE const uint32_t *find_memory(const sv_batch *self, sv_access *access) {
    switch (access->region->kind) {
    case SV_REGION_PRIVATE:
        access->bytes = self->private_memory;
        access->shadow = self->private_shadow;
        return self->private_starts;
    case SV_REGION_WORKGROUP:
        access->bytes = self->workgroup_memory;
        access->shadow = self->workgroup_shadow;
        return self->job->groups_in_batch > 1 ? self->workgroup_starts : NULL;
    default: access->bytes = access->region->host->data; return NULL;
    }
}

/* The offsets that an access may use are below this. */
SV_INLINE uint32_t room_for(const sv_access *access) {
    const sv_region *region = access->region;
    uint64_t end = (uint64_t)access->start - region->start + access->size;
    bool is_locked = region->kind == SV_REGION_HOST && !region->host->slot.is_written;
    if (access->bytes == NULL || end > region->size || (access->writes && is_locked)) return 0;
    return (uint32_t)(region->size - end + 1);
}

static uint32_t highest_offset(sv_batch *self) {
    if (self->states[self->operands[SV_OFFSET]] & SV_HAS_CEILING)
        return sv_uniform(self, SV_OFFSET);
    return self->loops->highest(sv_operand(self, SV_OFFSET) + self->first, self->end - self->first);
}

/* Fills the batch's `places` and `inside`, and says whether all wanted lanes are inside. */
static bool locate(const sv_batch *self, const sv_access *access, const uint32_t *starts,
                   uint32_t room) {
    size_t first = self->first;
    const sv_spread offsets = {NULL, access->places + first, access->wanted + first,
                               self->end - first, 0};
    return !self->loops->locate(self->places + first, self->inside + first, &offsets,
                                starts + first, room);
}

static void intersect(const sv_batch *self, uint32_t *to, const uint32_t *a, const uint32_t *b) {
    SV_EACH_LANE(lane) to[lane] = a[lane] & b[lane];
}

SV_INLINE sv_access record_of(sv_batch *self, const sv_region *region, const uint32_t *wanted) {
    sv_access access = describe(self->step, region);
    const uint32_t *starts = find_memory(self, &access);
    uint32_t room = room_for(&access);
    /* A helper writes only its own memory. */
    if (self->has_helpers && !access.reads && region->kind != SV_REGION_PRIVATE) {
        intersect(self, self->wanted, wanted, self->real);
        wanted = self->wanted;
    }
    access.inside = access.wanted = wanted;
    access.is_whole = wanted == self->active;
    if (starts == NULL && sv_is_uniform(self, SV_OFFSET) && sv_uniform(self, SV_OFFSET) < room) {
        access.start += sv_uniform(self, SV_OFFSET);
        access.places = self->zeros;
        access.is_uniform = true;
        return access;
    }
    access.places = sv_operand(self, SV_OFFSET);
    if (starts != NULL || highest_offset(self) >= room) {
        access.is_whole &= locate(self, &access, starts ? starts : self->zeros, room);
        access.places = self->places;
        access.inside = self->inside;
    }
    return access;
}

static void note_writer(const sv_batch *self, const sv_access *access) {
    sv_watch *watch = access->region->host->watch;
    SV_EACH_LANE(lane) {
        if (!sv_is_observed(self, access, lane) ||
            watch->offset - sv_place_of(access, lane) >= access->size)
            continue;
        watch->number = self->step->number;
        watch->invocation = sv_host_invocation(self->program, self->invocations[lane]);
    }
}

static void access_region(sv_batch *self, uint32_t region, const uint32_t *wanted,
                          sv_transfer transfer) {
    sv_access access = record_of(self, sv_region_at(self->job, region), wanted);
    bool is_atomic = self->step->kind == SV_STEP_ATOMIC;

    if (self->checks) {
        sv_check_stored_values(self, &access);
        sv_check_bounds(self, &access);
        if (!is_atomic) sv_check_races(self, &access);
    }
    transfer(self, &access);
    if (self->checks && is_atomic) sv_check_races(self, &access);
    if (self->checks) sv_transfer_shadows(self, &access);
    if (self->is_watched) sv_watch_access(self, &access);
    if (access.writes && access.region->host->written != NULL) sv_note_written(self, &access);
    if (access.writes && access.region->host->watch != NULL) note_writer(self, &access);
}

/* Adds the marks that observers have left to the results. */
static void take_marks(sv_batch *self) {
    for (uint32_t which = 0; which < self->step->result_count; which++) {
        uint32_t *marks = sv_result_shadow(self, which);
        SV_EACH_LANE(lane) marks[lane] = sv_max(marks[lane], self->marks[lane]);
    }
    memset(self->marks, 0, self->lanes * sizeof *self->marks);
    self->has_marks = false;
}

/* Moves the pending lanes whose pointers lead to a region into `wanted`. */
static void choose_lanes(const sv_batch *self, const uint32_t *regions, uint32_t region) {
    uint32_t *restrict pending = self->pending, *restrict wanted = self->wanted;
    SV_EACH_LANE(lane) {
        wanted[lane] = pending[lane] & (0u - (regions[lane] == region));
        pending[lane] ^= wanted[lane];
    }
}

static void access_each_region(sv_batch *self, sv_transfer transfer) {
    const uint32_t *regions = sv_operand(self, SV_REGION);
    memcpy(self->pending, self->active, self->lanes * sizeof *self->pending);
    SV_EACH_LANE(lane) {
        if (!self->pending[lane]) continue;
        choose_lanes(self, regions, regions[lane]);
        access_region(self, regions[lane], self->wanted, transfer);
    }
}

void sv_access_memory(sv_batch *self, sv_transfer transfer) {
    if (sv_has_shadow(self, SV_OFFSET) || sv_has_shadow(self, SV_REGION)) sv_check_address(self);
    for (uint32_t which = 0; which < self->step->result_count; which++)
        (void)sv_result(self, which);
    if (sv_is_uniform(self, SV_REGION))
        access_region(self, sv_uniform(self, SV_REGION), self->active, transfer);
    else access_each_region(self, transfer);
    if (self->has_marks) take_marks(self);
}

static const sv_member_row *member_at_offset(const sv_types *types, const sv_type_row *type,
                                             uint32_t offset) {
    const sv_member_row *found = NULL;
    for (uint32_t at = 0; at < type->member_count; at++)
        if (sv_member_at(types, type, at)->offset <= offset) found = sv_member_at(types, type, at);
    return found;
}

sv_phrase sv_path_to(const sv_program *program, uint32_t variable, uint32_t offset,
                     bool to_component) {
    const sv_types *types = &program->types;
    const sv_decorations *decorations = &SV_NO_DECORATIONS;
    sv_phrase path = {""};
    for (uint32_t index = sv_idmap_get(&program->variable_types, variable) - 1; index != SV_NONE;) {
        const sv_type_row *type = sv_type_at(types, index);
        const sv_member_row *member = type->instruction.opcode == SV_OpTypeStruct
                                          ? member_at_offset(types, type, offset)
                                          : NULL;
        uint64_t stride =
            sv_is_array(type->instruction.opcode) ? sv_array_stride(types, type, decorations) : 0;
        index = SV_NONE;
        if (member != NULL) {
            decorations = &member->decorations;
            sv_text_span name = decorations->name;
            if (name.length != 0)
                path = sv_say("%s.%.*s", path.text, (int)name.length,
                              (const char *)types->module->bytes + (size_t)name.word * 4);
            offset -= (uint32_t)member->offset;
            index = member->type;
        } else if (stride != 0) {
            path = sv_say("%s[%u]", path.text, (uint32_t)(offset / stride));
            offset = (uint32_t)(offset % stride);
            index = type->element;
        } else if (to_component && sv_is_vector(type->instruction.opcode)) {
            path = sv_say("%s.%c", path.text, "xyzw"[offset / type->scalar_size % 4]);
        }
    }
    return path;
}
