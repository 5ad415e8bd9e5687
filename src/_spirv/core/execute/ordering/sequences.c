/* Release sequences: what the atomics on one location carry from releases to acquires. */
#include "order.h"

/* The index + 1 of a location's message to the device, which also counts its sequences. */
static uint32_t location_of(const sv_batch *self, const uint8_t *address) {
    return sv_keymap_get(&self->order->all->messages.indices, (uintptr_t)address);
}

static sv_message *head_of(const sv_batch *self, uint32_t location) {
    return &SV_ROWS(sv_message, &self->order->all->messages.rows)[location - 1];
}

static uint64_t instance_key(const sv_batch *self, uint32_t location, sv_reach reach, size_t lane) {
    uint32_t local = self->locals[lane];
    if (reach == SV_TO_SUBGROUP) local %= self->program->recipe.subgroup_size;
    return (uint64_t)location << 32 | (lane - local) * SV_REACHES | reach;
}

/* NULL if the location's present sequence has none for the lane's scope instance. */
static const sv_message *message_to(const sv_batch *self, uint32_t location, sv_reach reach,
                                    size_t lane) {
    if (reach == SV_TO_DEVICE) return head_of(self, location);
    const sv_records_by_key *messages = &self->order->messages;
    uint32_t index = sv_keymap_get(&messages->indices, instance_key(self, location, reach, lane));
    const sv_message *message = index ? &SV_ROWS(sv_message, &messages->rows)[index - 1] : NULL;
    return message && message->sequence == head_of(self, location)->sequence ? message : NULL;
}

/* Workgroup memory is used again by the next batch, so it must hold nothing for the device. */
static sv_reach reach_of(const sv_step *step) {
    return sv_min(step->sharing.reach,
                  step->sharing.memory == SV_WORKGROUP_MEMORY ? SV_TO_WORKGROUP : SV_TO_DEVICE);
}

static void take(const sv_batch *self, size_t lane, uint32_t location, sv_semantics semantics) {
    sv_knowledge state = *sv_knowledge_of(self, lane);
    bool has_changed = false;
    for (uint32_t scope = 0; scope < reach_of(self->step); scope++) {
        const sv_message *message = message_to(self, location, scope + 1, lane);
        for (uint32_t memory = 0; message != NULL && memory < SV_MEMORY_CLASSES; memory++) {
            bool acquires = semantics.acquires && semantics.classes >> memory & 1;
            sv_view *view = acquires ? &state.known[memory]
                                     : &state.pending[scope][self->step->sharing.memory][memory];
            sv_clock joined =
                sv_clock_join(&self->order->all->clocks, view->clock, message->clocks[memory]);
            has_changed |= joined != view->clock;
            view->clock = joined;
        }
    }
    if (has_changed) self->order->knowledge_of[lane] = sv_add_knowledge(self->order, &state);
}

void sv_receive(sv_batch *self, size_t lane, const uint8_t *address, sv_semantics semantics) {
    uint32_t location = location_of(self, address);
    if (location != 0) take(self, lane, location, semantics);
    if (semantics.makes_visible) sv_log_flush(self, lane, semantics.classes, false);
}

/* NULL for want of memory. */
static sv_message *message_for(sv_batch *self, const uint8_t *address, sv_reach reach,
                               size_t lane) {
    sv_message *head =
        sv_record_for(self, &self->order->all->messages, (uintptr_t)address, sizeof *head);
    if (head == NULL || reach == SV_TO_DEVICE) return head;
    uint64_t key = instance_key(self, location_of(self, address), reach, lane);
    sv_message *message = sv_record_for(self, &self->order->messages, key, sizeof *message);
    if (message != NULL && message->sequence != head->sequence)
        *message = (sv_message){.sequence = head->sequence};
    return message;
}

void sv_send(sv_batch *self, size_t lane, const uint8_t *address, sv_semantics semantics) {
    sv_orders *all = self->order->all;
    const sv_knowledge *state = sv_knowledge_of(self, lane);
    if (semantics.makes_available) sv_log_flush(self, lane, semantics.classes, true);
    for (uint32_t scope = 0; scope < reach_of(self->step); scope++) {
        sv_message *message = NULL;
        if (!(all->reaches >> (scope + 1) & 1) && scope + 1 != reach_of(self->step)) continue;
        for (uint32_t memory = 0; memory < SV_MEMORY_CLASSES; memory++) {
            sv_view view = state->released[scope][self->step->sharing.memory][memory];
            if (semantics.releases && semantics.classes >> memory & 1) {
                sv_join_view(all, &view, state->known[memory]);
                view.times[SV_TO_INVOCATION] = self->order->time + 1;
            }
            if (memcmp(&view, &(sv_view){0}, sizeof view) == 0) continue;
            if (message == NULL) message = message_for(self, address, scope + 1, lane);
            if (message == NULL) return;
            message->clocks[memory] =
                sv_clock_with_view(all, message->clocks[memory], view, self->invocations[lane]);
        }
    }
}

void sv_end_sequence(sv_batch *self, const uint8_t *address) {
    uint32_t location = location_of(self, address);
    if (location == 0) return;
    sv_message *head = head_of(self, location);
    *head = (sv_message){.sequence = head->sequence + 1};
}
