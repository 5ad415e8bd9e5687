#include "history.h"

#include "screen.h"

#define MAX_LAYERS (((uint64_t)1 << 32) / sizeof(sv_layer))
#define MAX_MOMENTS (1u << 26)
#define MAX_CHUNK_LAYERS 4096u

sv_histories *sv_histories_new(const sv_job *job) {
    sv_histories *all = calloc(1, sizeof *all);
    if (all == NULL) return NULL;
    all->allocation_count = SV_ROW_COUNT(sv_allocation, &job->allocations);
    all->by_allocation = calloc(all->allocation_count, sizeof(sv_history));
    if (all->by_allocation != NULL) return all;
    free(all);
    return NULL;
}

void sv_histories_free(sv_histories *all) {
    if (all == NULL) return;
    for (size_t at = 0; at < all->allocation_count; at++)
        free((void *)all->by_allocation[at].pages);
    for (uint32_t at = 0; at < SV_ROW_COUNT(void *, &all->chunks); at++)
        free(SV_ROWS(void *, &all->chunks)[at]);
    sv_buffer_free(&all->chunks);
    sv_buffer_free(&all->moments.rows);
    sv_keymap_free(&all->moments.indices);
    free(all->by_allocation);
    free(all);
}

void sv_free_workgroup_history(sv_batch *self) {
    if (self->workgroup_history == NULL) return;
    free((void *)self->workgroup_history->pages);
    free(self->workgroup_history->settled);
    free(self->workgroup_history);
}

void sv_clear_workgroup_history(sv_batch *self) {
    const sv_history *past = self->workgroup_history;
    bool is_used = past != NULL && (self->screen == NULL || self->screen->is_off);
    if (self->screen != NULL) sv_reset_screen(self->screen);
    if (!is_used) return;
    memset(past->settled, 0, past->page_count * SV_PAGE_WORDS * sizeof *past->settled);
    for (size_t at = 0; at < past->page_count; at++)
        for (sv_layer *layer = past->pages[at]; layer != NULL; layer = layer->next)
            memset(layer->touches, 0, sizeof layer->touches);
}

void sv_settle_workgroup_history(sv_batch *self) {
    if (self->screen == NULL || self->active_count != self->live_count || self->absent_count != 0)
        return;
    if (self->screen->last_time < sv_time_known_to_all(self, SV_WORKGROUP_MEMORY))
        sv_clear_workgroup_history(self);
}

static void *zeroed(sv_batch *self, size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (memory == NULL) sv_fail_machine(self->machine);
    return memory;
}

static bool add_pages(sv_batch *self, sv_history *past, size_t bytes) {
    size_t count = bytes / sizeof(uint32_t) / SV_PAGE_WORDS + 1;
    past->pages = (sv_layer **)zeroed(self, count, sizeof *past->pages);
    past->page_count = past->pages ? count : 0;
    return past->pages != NULL;
}

static sv_history *new_workgroup_history(sv_batch *self) {
    size_t bytes = (size_t)self->job->groups_in_batch * self->program->workgroup_memory_size;
    sv_history *past = self->workgroup_history = zeroed(self, 1, sizeof *past);
    if (past == NULL || !add_pages(self, past, bytes)) return NULL;
    past->settled = zeroed(self, past->page_count * SV_PAGE_WORDS, sizeof *past->settled);
    return past->settled ? past : NULL;
}

sv_history *sv_history_of(sv_batch *self, const sv_region *region) {
    if (self->machine->failed) return NULL;
    if (region->kind == SV_REGION_WORKGROUP)
        return self->workgroup_history ? self->workgroup_history : new_workgroup_history(self);
    const sv_allocation *allocation = sv_allocation_of(self->job, region);
    sv_history *past = &self->machine->histories->by_allocation[region->allocation];
    if (past->pages != NULL) return past;
    return add_pages(self, past, (size_t)(allocation->end - allocation->start)) ? past : NULL;
}

static void *refuse(sv_batch *self, const char *reason) {
    sv_add_finding(self->machine, &(sv_finding){.rule = SV_RULE_UNSUPPORTED,
                                                .detail = sv_say("%s: pass check=False", reason)});
    return NULL;
}

sv_layer *sv_new_layer(sv_batch *self) {
    sv_histories *all = self->machine->histories;
    if (all->free_count == 0) {
        if (all->layer_count >= MAX_LAYERS)
            return refuse(self, "finding races in buffers this large would take over 4 GiB");
        size_t count = sv_min((uint32_t)all->layer_count / 8 + 16, MAX_CHUNK_LAYERS);
        if (!sv_reserve(&all->chunks, sizeof(void *))) sv_fail_machine(self->machine);
        all->free_layers = self->machine->failed ? NULL : zeroed(self, count, sizeof(sv_layer));
        if (all->free_layers == NULL) return NULL;
        sv_append(&all->chunks, (const void *)&all->free_layers, sizeof(void *));
        all->layer_count += all->free_count = count;
    }
    all->free_count--;
    return all->free_layers++;
}

const sv_moment *sv_moment_of(sv_batch *self, uint32_t step, uint32_t time) {
    sv_records_by_key *moments = &self->machine->histories->moments;

    sv_sharing sharing = sv_step_at(self, step)->sharing;
    if (moments->indices.count >= MAX_MOMENTS)
        return refuse(self, "a workgroup synchronizes too often for its races to be found");
    sv_moment *moment = sv_record_for(self, moments, (uint64_t)time << 32 | step, sizeof *moment);
    if (moment != NULL)
        *moment =
            (sv_moment){.step = step,
                        .time = time,
                        .reach = sharing.reach,
                        .memory = sharing.memory,
                        .classes = (uint8_t)(1u << sharing.memory | sharing.semantics.classes),
                        .is_atomic = sv_step_at(self, step)->kind == SV_STEP_ATOMIC,
                        .is_private = sharing.is_private};
    return moment;
}
