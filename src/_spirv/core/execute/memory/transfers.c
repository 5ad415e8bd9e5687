/* Loads, stores and atomics: how each moves the bytes of its access. */
#include "access.h"

#include "core/execute/images/texels.h"
#include "core/support/once.h"

SV_INLINE uint64_t read_bytes(const uint8_t *bytes, uint32_t size) {
    uint64_t bits = 0;
    if (size == 4) return sv_load(bytes, 0);
    memcpy(&bits, bytes, size);
    return bits;
}

static void load(sv_batch *self, const sv_access *access) {
    if (access->is_whole && access->is_uniform) {
        uint64_t bits = read_bytes(access->bytes + access->start, access->size);
        sv_set_uniform(self, 0, (uint32_t)bits);
        if (access->size > 4) sv_set_uniform(self, 1, (uint32_t)(bits >> 32));
    } else if (access->is_whole) {
        for (uint32_t word = 0; word < self->step->result_count; word++) {
            sv_spread from = sv_spread_of(self, access, word);
            self->loops->gather(sv_result(self, word) + self->first, &from);
        }
    } else {
        SV_EACH_LANE(lane) {
            if (!access->wanted[lane]) continue;
            sv_put_pair(self, lane,
                        access->inside[lane]
                            ? read_bytes(access->bytes + sv_place_of(access, lane), access->size)
                            : 0);
        }
    }
}

void sv_run_load(sv_batch *self) { sv_access_memory(self, load); }

static void store(sv_batch *self, const sv_access *access) {
    for (uint32_t word = 0; word * 4 < access->size && access->bytes != NULL; word++) {
        sv_spread to = sv_spread_of(self, access, word);
        self->loops->scatter(&to, sv_operand(self, SV_VALUE + word) + self->first);
    }
}

void sv_run_store(sv_batch *self) { sv_access_memory(self, store); }

/* What an atomic leaves in memory that held `old`. */
static uint64_t updated(const sv_batch *self, uint64_t old, size_t lane) {
    uint64_t value = sv_pair_at(self, SV_VALUE, lane);
    switch (self->step->atomic.action) {
    case SV_ATOMIC_OPERATE: return sv_compute(&self->step->atomic.operation, old, value, 0);
    case SV_ATOMIC_COMPARE_EXCHANGE:
        return old == sv_pair_at(self, SV_COMPARATOR, lane) ? value : old;
    default: return value;
    }
}

/* The job's lock makes the whole step atomic toward other threads. */
static void update(sv_batch *self, const sv_access *access) {
    sv_spin_lock(&self->machine->job->lock);
    SV_EACH_LANE(lane) {
        if (access->wanted[lane]) sv_put_pair(self, lane, 0);
        if (!access->inside[lane]) continue;
        uint8_t *bytes = access->bytes + sv_place_of(access, lane);
        uint64_t old = read_bytes(bytes, access->size), value = updated(self, old, lane);
        sv_put_pair(self, lane, old);
        if (access->writes && self->real[lane]) memcpy(bytes, &value, access->size);
    }
    sv_spin_unlock(&self->machine->job->lock);
}

void sv_run_atomic(sv_batch *self) { sv_access_memory(self, update); }

static void read_texels(sv_batch *self, const sv_access *access) {
    SV_EACH_LANE(lane) {
        if (!access->wanted[lane]) continue;
        sv_texel texel = {{0}};
        if (access->inside[lane])
            texel = sv_read_texel(&access->region->host->image, &self->step->image,
                                  access->bytes + sv_place_of(access, lane));
        for (uint32_t channel = 0; channel < 4; channel++)
            sv_lanes_of(self, self->results[channel])[lane] = texel.words[channel];
    }
}

void sv_run_read_texel(sv_batch *self) { sv_access_memory(self, read_texels); }

static void write_texels(sv_batch *self, const sv_access *access) {
    SV_EACH_LANE(lane) {
        if (!access->inside[lane]) continue;
        sv_texel texel;
        for (uint32_t channel = 0; channel < 4; channel++)
            texel.words[channel] = sv_operand_at(self, SV_VALUE + channel, lane);
        sv_write_texel(&access->region->host->image, &self->step->image,
                       access->bytes + sv_place_of(access, lane), texel);
    }
}

void sv_run_write_texel(sv_batch *self) { sv_access_memory(self, write_texels); }
