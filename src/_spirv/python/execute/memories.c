#include "memories.h"
#include "python/formats/formats.h"

#include <stdlib.h>

enum { DATA, WRITTEN, CARRIED, WATCH, VIEWS };

/* Each is a dict of the keywords below, which is parsed like a call's. */
static bool read_memory(PyObject *fields, sv_host_memory *memory, Py_buffer views[VIEWS],
                        const uint64_t row_counts[2]) {
    static char *names[] = {
        "id",      "data",       "row_size",   "is_written",  "address",       "width",
        "height",  "depth",      "layers",     "levels",      "samples",       "channels",
        "format",  "mag_filter", "min_filter", "mipmap_mode", "address_modes", "compare",
        "border",  "lod_bias",   "min_lod",    "max_lod",     "written",       "lacks_members",
        "carried", "watch",      NULL};
    Py_buffer *view = &views[DATA], *written = &views[WRITTEN], *carried = &views[CARRIED];
    PyObject *data, *no_arguments = PyTuple_New(0);
    sv_image *image = &memory->image;
    sv_sampler *sampler = &memory->sampler;
    uint32_t row_size = 0, *modes = sampler->address_modes;
    float *border = sampler->border;
    int is_written = 0, lacks_members = 0;
    unsigned long long address = 0;
    bool ok =
        no_arguments != NULL &&
        PyArg_ParseTupleAndKeywords(
            no_arguments, fields, "IO|IpKIIIIIIIO&III(III)I(ffff)fffw*pw*w*", names,
            &memory->slot.id, &data, &row_size, &is_written, &address, &image->width,
            &image->height, &image->depth, &image->layers, &image->levels, &image->samples,
            &image->channels, sv_to_texel_format, &image->format, &sampler->mag_filter,
            &sampler->min_filter, &sampler->mipmap_mode, modes, modes + 1, modes + 2,
            &sampler->compare, border, border + 1, border + 2, border + 3, &sampler->lod_bias,
            &sampler->min_lod, &sampler->max_lod, written, &lacks_members, carried, &views[WATCH]);
    Py_XDECREF(no_arguments);
    SV_TRY(ok && PyObject_GetBuffer(data, view, is_written ? PyBUF_WRITABLE : PyBUF_SIMPLE) == 0);
    uint64_t size = (uint64_t)view->len;
    memory->data = view->buf;
    memory->slot.is_written = is_written;
    memory->address = address;
    memory->written = written->len == view->len ? written->buf : NULL;
    memory->watch = views[WATCH].len == sizeof(sv_watch) ? views[WATCH].buf : NULL;
    memory->carried = carried->len == view->len ? carried->buf : NULL;
    memory->lacks_members = lacks_members;
    memory->slot.has_rows = row_size != 0;
    memory->size = memory->slot.has_rows ? row_size : (uint32_t)size;
    if (memory->slot.has_rows
            ? size / row_size >= row_counts[is_written] && row_size <= SV_MAX_REGION_SIZE
            : size <= SV_MAX_REGION_SIZE)
        return true;
    PyErr_SetString(PyExc_ValueError, "a buffer is over 2 GiB, or has too few rows");
    return false;
}

bool sv_read_memories(sv_memories *memories, PyObject *list, uint64_t read_rows,
                      uint64_t written_rows) {
    size_t count = (size_t)PyTuple_Size(list);
    memories->rows = calloc(count + 1, sizeof *memories->rows);
    memories->views = calloc(VIEWS * count + 1, sizeof *memories->views);
    if (memories->rows == NULL || memories->views == NULL) {
        PyErr_NoMemory();
        return false;
    }
    memories->count = (uint32_t)count;
    for (size_t at = 0; at < count; at++)
        SV_TRY(read_memory(PyTuple_GetItem(list, (Py_ssize_t)at), &memories->rows[at],
                           &memories->views[VIEWS * at],
                           (const uint64_t[]){read_rows, written_rows}));
    return true;
}

void sv_free_memories(sv_memories *memories) {
    for (uint32_t at = 0; at < VIEWS * memories->count; at++)
        PyBuffer_Release(&memories->views[at]);
    free(memories->rows);
    free(memories->views);
}
