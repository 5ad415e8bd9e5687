/* Loads, stores and atomics. Every access is bounded, with checks or without. */
#include "state.h"

#include <stdio.h>

#include "core/support/once.h"

enum { OFFSET, REGION, VALUE, VALUE_HIGH, COMPARATOR };

/* Where a region's bytes are: a lane's start at `data + starts[lane] * scale`. */
typedef struct {
    const sv_region *region;
    uint8_t *data;
    uint32_t *shadow;
    const uint32_t *starts;
    size_t scale;
    uint64_t room; /* the offsets that the step may use are below this */
} window;

SV_INLINE window window_of(const sv_machine *self, uint32_t index) {
    const sv_region *region = sv_region_at(self->program, index);
    uint64_t end = (uint64_t)self->step->detail + self->step->size;
    window view = {region, region->memory.data,
                   NULL,   self->zeros,
                   1,      end <= region->memory.size ? region->memory.size - end + 1 : 0};
    if (region->kind == SV_REGION_PRIVATE) {
        view.data = self->private_memory;
        view.shadow = self->private_shadow;
        view.starts = self->private_starts;
    } else if (region->kind == SV_REGION_WORKGROUP) {
        view.data = self->workgroup_memory;
        view.shadow = self->workgroup_shadow;
        view.starts = self->workgroup_starts;
    } else if (region->memory.has_rows) {
        view.starts = self->invocations;
        view.scale = region->memory.size;
    }
    bool writes = self->step->kind != SV_STEP_LOAD && self->step->code != SV_OpAtomicLoad;
    if (region->kind == SV_REGION_REGISTERS || (writes && !region->memory.is_written))
        view.room = 0;
    return view;
}

SV_INLINE size_t place_of(const sv_machine *self, const window *view, size_t lane,
                          uint32_t offset) {
    return view->starts[lane] * view->scale + view->region->start + offset + self->step->detail;
}

void sv_blame_memory(sv_machine *self, const sv_region *region, uint32_t offset) {
    sv_fault *fault = &self->findings.fault;
    sv_types *types = &self->program->types;
    uint32_t index;
    sv_error error;
    fault->variable = region->memory.id;
    if (region->type == 0 || !sv_find_type(types, region->type, 0, &index, &error)) return;
    const sv_decorations *member = &SV_NO_DECORATIONS;
    for (size_t used = 0, room = sizeof fault->path; used < room;) {
        const sv_type_row *type = sv_type_at(types, index);
        const sv_member_row *found = NULL;
        for (uint32_t at = 0;
             type->instruction.opcode == SV_OpTypeStruct && at < type->member_count; at++)
            if (sv_member_at(types, type, at)->offset <= offset)
                found = sv_member_at(types, type, at);
        uint64_t stride =
            sv_is_array(type->instruction.opcode) ? sv_array_stride(types, type, member) : 0;
        if (found == NULL && stride == 0) return;
        if (found != NULL) member = &found->decorations;
        const char *name = (const char *)types->module->bytes + (size_t)member->name.word * 4;
        if (found == NULL)
            used += (size_t)snprintf(fault->path + used, room - used, "[%u]",
                                     (uint32_t)(offset / stride));
        else if (member->name.length != 0)
            used += (size_t)snprintf(fault->path + used, room - used, ".%.*s",
                                     (int)member->name.length, name);
        offset = (uint32_t)(found ? offset - found->offset : offset % stride);
        index = found ? found->type : type->element;
    }
}

SV_WIDE bool add_indices(const sv_machine *self, uint32_t *restrict out, const uint32_t *bases,
                         const uint32_t *indices, const uint32_t *lengths) {
    uint32_t stride = self->step->size, most = (SV_FAR_OFFSET - 1) / sv_max(stride, 1),
             any_outside = 0;
    const uint32_t *active = self->active;
    SV_EACH_LANE(lane) {
        uint32_t outside = 0u - ((indices[lane] >= lengths[lane]) | (indices[lane] > most) |
                                 (bases[lane] >= SV_FAR_OFFSET));
        out[lane] = ((bases[lane] + indices[lane] * stride) & ~outside) | (SV_FAR_OFFSET & outside);
        any_outside |= outside & active[lane];
    }
    return any_outside != 0;
}

void sv_run_index(sv_machine *self) {
    if (self->checks && !sv_require_defined(self, 0, 2, "an address")) return;
    bool is_uniform = sv_is_uniform(self, 0) && sv_is_uniform(self, 1) && sv_is_uniform(self, 2);
    uint64_t offset = sv_uniform(self, 0) + (uint64_t)sv_uniform(self, 1) * self->step->size;
    if (is_uniform && sv_uniform(self, 1) < sv_uniform(self, 2) && offset < SV_FAR_OFFSET) {
        sv_set_uniform(self, 0, (uint32_t)offset);
        return;
    }
    const uint32_t *indices = sv_operand(self, 1), *lengths = sv_operand(self, 2);
    if (!add_indices(self, sv_result(self, 0), sv_operand(self, 0), indices, lengths) ||
        !self->checks)
        return;
    SV_EACH_LANE(lane) {
        if (!sv_is_real(self, lane) || indices[lane] < lengths[lane]) continue;
        SV_FAULT("out of bounds", lane, "the index is %d, but the length is %u",
                 (int32_t)indices[lane], lengths[lane]);
        self->findings.fault.variable = self->step->variable;
        return;
    }
}

void sv_run_size(sv_machine *self) {
    uint32_t *sizes = sv_result(self, 0);
    SV_EACH_LANE(lane)
    sizes[lane] = sv_region_at(self->program, sv_operand_at(self, 0, lane))->memory.size;
}

/* An address past a buffer's end still counts as that buffer's, so that the fault can name it. */
void sv_run_resolve(sv_machine *self) {
    const sv_job *job = &self->program->job;
    uint32_t *offsets = sv_result(self, OFFSET), *regions = sv_result(self, REGION);
    SV_EACH_LANE(lane) {
        uint64_t address = sv_pair_at(self, 0, lane), nearest = SV_NONE;
        regions[lane] = 0;
        for (uint32_t at = 0; self->active[lane] && at < job->memory_count; at++) {
            uint64_t start = job->memories[at].address;
            if (start == 0 || address - start >= nearest) continue;
            nearest = address - start;
            regions[lane] = at + 1;
        }
        offsets[lane] = (uint32_t)nearest;
    }
    sv_inherit_shadows(self, 0, 2);
}

SV_NOINLINE void report_outside(sv_machine *self, const window *view, size_t lane,
                                uint32_t offset) {
    if (view->region == sv_region_at(self->program, 0))
        SV_FAULT("out of bounds", lane, "the pointer is null, or leads to no buffer");
    else
        SV_FAULT("out of bounds", lane, "%u bytes at offset %llu are outside its %u bytes",
                 self->step->size, (unsigned long long)offset + self->step->detail,
                 view->region->memory.size);
    self->findings.fault.variable = view->region->memory.id;
}

static bool can_race(const sv_region *region) {
    return region->kind != SV_REGION_PRIVATE && region->memory.is_written &&
           !region->memory.has_rows;
}

/* Whether an access is within bounds. With checks, it looks for a race too. */
SV_INLINE bool admit(sv_machine *self, const window *view, size_t lane, uint32_t offset) {
    const sv_region *region = view->region;
    if (!self->checks || !self->real[lane] || sv_has_fault(self)) return offset < view->room;
    if (offset >= view->room) report_outside(self, view, lane, offset);
    else if (can_race(region))
        sv_check_race(self, region, place_of(self, view, lane, offset), lane);
    return offset < view->room;
}

SV_INLINE void load_shadow(sv_machine *self, const window *view, size_t place, size_t lane) {
    uint32_t origin =
        view->shadow ? view->shadow[place >> sv_lowest_bit(self->program->granule)] : 0;
    for (uint32_t result = 0; origin != 0 && result < self->step->result_count; result++)
        sv_result_shadow(self, result)[lane] = origin == SV_UNWRITTEN ? sv_step_mark(self) : origin;
}

static void store_shadow(sv_machine *self, const window *view, size_t place, size_t lane) {
    uint32_t granule = self->program->granule;
    uint32_t origin =
        sv_max(sv_operand_shadow(self, VALUE)[lane], sv_operand_shadow(self, VALUE + 1)[lane]);
    for (uint32_t at = 0; view->shadow != NULL && at < self->step->size; at += granule)
        view->shadow[(place + at) >> sv_lowest_bit(granule)] = origin;
}

SV_WIDE bool all_below(const sv_machine *self, const uint32_t *offsets, uint32_t room,
                       const uint32_t *mask) {
    uint32_t outside = 0;
    SV_EACH_LANE(lane) outside |= (offsets[lane] >= room) & mask[lane];
    return outside == 0;
}

SV_WIDE uint32_t highest(const sv_machine *self, const uint32_t *offsets) {
    uint32_t most = 0;
    SV_EACH_LANE(lane) most = sv_max(most, offsets[lane]);
    return most;
}

/* The usual load. Inactive lanes read too, which is cheaper than asking, and no less bounded. */
static void load_words(const sv_machine *self, const window *view, const uint8_t *memory,
                       const uint32_t *offsets, uint32_t *restrict out) {
    const uint8_t *data = memory + view->region->start + self->step->detail;
    const uint32_t *starts = view->starts;
    uint32_t room = (uint32_t)view->room;
    size_t scale = view->scale;
    if (starts[self->first] != starts[self->end - 1] || scale != 1 ||
        highest(self, offsets) >= room) {
        SV_EACH_LANE(lane)
        out[lane] =
            offsets[lane] < room ? sv_load(data + starts[lane] * scale + offsets[lane], 0) : 0;
        return;
    }
    data += starts[self->first];
    for (size_t unit = self->first, end = self->end; unit < end; unit += SV_LANE_UNIT)
        for (size_t lane = 0; lane < SV_LANE_UNIT; lane++)
            out[unit + lane] = sv_load(data + offsets[unit + lane], 0);
}

/* Whether a step moves whole words of one region, with no fault but a race to be found. */
static bool is_usual(const sv_machine *self, const window *view, const uint32_t *offsets) {
    if (!sv_is_uniform(self, REGION) || self->step->size != 4 || view->room == 0) return false;
    return !self->checks || ((view->shadow == NULL || self->program->granule == 4) &&
                             all_below(self, offsets, (uint32_t)view->room, self->active));
}

static void check_races(sv_machine *self, const window *view, const uint32_t *offsets) {
    if (self->checks && can_race(view->region))
        sv_check_races(self, view->region, (size_t)view->region->start + self->step->detail,
                       view->starts, offsets);
}

/* With granules of a word, a shadow lies just as its memory does. `scratch` has room for lanes. */
static bool loads_defined_words(const sv_machine *self, const window *view, const uint32_t *offsets,
                                uint32_t *scratch) {
    if (view->shadow == NULL) return true;
    load_words(self, view, (const uint8_t *)view->shadow, offsets, scratch);
    return all_below(self, scratch, 1, self->active);
}

SV_INLINE uint64_t read_bytes(const uint8_t *data, uint32_t size) {
    uint64_t bits = 0;
    if (size == 4) return sv_load(data, 0);
    memcpy(&bits, data, size);
    return bits;
}

/* Whether all lanes read one word that the shader never writes, as they do of a uniform block. */
static bool loads_one_word(const sv_machine *self, const window *view) {
    const sv_host_memory *memory = &view->region->memory;
    return sv_is_uniform(self, REGION) && sv_is_uniform(self, OFFSET) && self->step->size == 4 &&
           view->region->kind == SV_REGION_HOST && !memory->is_written && !memory->has_rows &&
           sv_uniform(self, OFFSET) < view->room;
}

/* An input: each lane reads the same word of its own row. */
static bool loads_rows(const sv_machine *self, const window *view) {
    return sv_is_uniform(self, REGION) && sv_is_uniform(self, OFFSET) && self->step->size == 4 &&
           view->region->memory.has_rows && sv_uniform(self, OFFSET) < view->room;
}

static void load_rows(sv_machine *self, const window *view) {
    const uint8_t *data =
        view->data + view->region->start + self->step->detail + sv_uniform(self, OFFSET);
    const uint32_t *rows = view->starts;
    uint32_t *out = sv_result(self, 0);
    size_t scale = view->scale;
    SV_EACH_LANE(lane) out[lane] = sv_load(data + rows[lane] * scale, 0);
}

void sv_run_load(sv_machine *self) {
    if (self->checks && !sv_require_defined(self, OFFSET, VALUE, "an address")) return;
    bool has_one_region = sv_is_uniform(self, REGION), is_wide = self->step->result_count > 1;
    window view = window_of(self, sv_operand_at(self, REGION, self->first));
    if (loads_one_word(self, &view)) {
        sv_set_uniform(self, 0,
                       sv_load(view.data + place_of(self, &view, 0, sv_uniform(self, OFFSET)), 0));
        return;
    }
    if (loads_rows(self, &view)) {
        load_rows(self, &view);
        return;
    }
    const uint32_t *offsets = sv_operand(self, OFFSET);
    uint32_t *low = sv_result(self, 0), *high = is_wide ? sv_result(self, 1) : NULL;
    if (is_usual(self, &view, offsets) && loads_defined_words(self, &view, offsets, low)) {
        check_races(self, &view, offsets);
        load_words(self, &view, view.data, offsets, low);
        return;
    }
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        if (!has_one_region) view = window_of(self, sv_operand_at(self, REGION, lane));
        uint64_t bits = 0;
        if (admit(self, &view, lane, offsets[lane])) {
            size_t place = place_of(self, &view, lane, offsets[lane]);
            bits = read_bytes(view.data + place, self->step->size);
            load_shadow(self, &view, place, lane);
        }
        low[lane] = (uint32_t)bits;
        if (is_wide) high[lane] = (uint32_t)(bits >> 32);
    }
}

/* A helper writes only its own memory. */
static const uint32_t *writers_of(const sv_machine *self, const window *view) {
    return view->region->kind == SV_REGION_PRIVATE ? self->active : self->real;
}

static void store_words(const sv_machine *self, const window *view, uint8_t *memory,
                        const uint32_t *offsets, const uint32_t *values) {
    uint8_t *data = memory + view->region->start + self->step->detail;
    const uint32_t *starts = view->starts, *active = self->active,
                   *writers = writers_of(self, view);
    uint32_t room = (uint32_t)view->room;
    size_t scale = view->scale;
    SV_EACH_LANE(lane)
    if (active[lane] & writers[lane] && offsets[lane] < room)
        sv_store(data + starts[lane] * scale + offsets[lane], 0, values[lane]);
}

static bool check_operands(sv_machine *self, const window *view) {
    if (!self->checks) return true;
    SV_TRY(sv_require_defined(self, OFFSET, VALUE, "an address"));
    return view->shadow != NULL ||
           sv_require_defined(self, VALUE, self->step->count - self->step->result_count,
                              view->region->memory.has_rows ? "an output" : "a buffer");
}

static window first_window(const sv_machine *self) {
    size_t lane = self->first;
    while (!self->active[lane] && lane + 1 < self->end) lane++;
    return window_of(self, sv_operand_at(self, REGION, lane));
}

void sv_run_store(sv_machine *self) {
    bool has_one_region = sv_is_uniform(self, REGION);
    window view = first_window(self);
    const uint32_t *offsets = sv_operand(self, OFFSET);
    if (!check_operands(self, &view)) return;
    if (is_usual(self, &view, offsets)) {
        check_races(self, &view, offsets);
        store_words(self, &view, view.data, offsets, sv_operand(self, VALUE));
        if (view.shadow != NULL)
            store_words(self, &view, (uint8_t *)view.shadow, offsets,
                        sv_operand_shadow(self, VALUE));
        return;
    }
    SV_EACH_LANE(lane) {
        if (!has_one_region) view = window_of(self, sv_operand_at(self, REGION, lane));
        if (!(self->active[lane] & writers_of(self, &view)[lane]) ||
            !admit(self, &view, lane, offsets[lane]))
            continue;
        uint64_t bits = sv_pair_at(self, VALUE, lane);
        size_t place = place_of(self, &view, lane, offsets[lane]);
        if (self->step->size == 4) sv_store(view.data + place, 0, (uint32_t)bits);
        else memcpy(view.data + place, &bits, self->step->size);
        store_shadow(self, &view, place, lane);
    }
}

static uint64_t update(sv_machine *self, const window *view, size_t place, size_t lane) {
    const sv_step *step = self->step;
    uint64_t old = read_bytes(view->data + place, step->size),
             value = sv_pair_at(self, VALUE, lane);
    load_shadow(self, view, place, lane);
    if (step->code == SV_OpAtomicLoad || !self->real[lane] ||
        (step->code == SV_OpAtomicCompareExchange && old != sv_pair_at(self, COMPARATOR, lane)))
        return old;
    if (step->operation.code != SV_DO_NOTHING) value = sv_compute(&step->operation, old, value, 0);
    else store_shadow(self, view, place, lane);
    memcpy(view->data + place, &value, step->size);
    return old;
}

/* The program's lock makes the whole step atomic toward other threads. */
void sv_run_atomic(sv_machine *self) {
    window view = first_window(self);
    if (!check_operands(self, &view)) return;
    uint32_t *low = sv_result(self, 0), *high = sv_result(self, 1);
    sv_spin_lock(&self->program->lock);
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        view = window_of(self, sv_operand_at(self, REGION, lane));
        uint32_t offset = sv_operand_at(self, OFFSET, lane);
        uint64_t old = admit(self, &view, lane, offset)
                           ? update(self, &view, place_of(self, &view, lane, offset), lane)
                           : 0;
        low[lane] = (uint32_t)old;
        high[lane] = (uint32_t)(old >> 32);
    }
    sv_spin_unlock(&self->program->lock);
}

/* It also zeroes the variable, so that no result depends on the batch before. */
void sv_run_forget(sv_machine *self) {
    const sv_region *region = sv_region_at(self->program, self->step->code);
    uint32_t granule = self->program->granule;
    SV_EACH_LANE(lane) {
        if (!self->active[lane]) continue;
        size_t place = (size_t)self->private_starts[lane] + region->start;
        memset(self->private_memory + place, 0, region->memory.size);
        if (self->checks)
            memset(self->private_shadow + place / granule, 0xFF,
                   region->memory.size / granule * sizeof(uint32_t));
    }
    uint64_t work = (uint64_t)self->active_count * (region->memory.size / 64);
    self->total_spent += work;
    if (self->program->job.max_steps == 0) self->spent += work;
}
