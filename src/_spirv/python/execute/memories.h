/* The host's memory for a job, from Python's `Memory` objects. */
#ifndef SV_PYTHON_EXECUTE_MEMORIES_H
#define SV_PYTHON_EXECUTE_MEMORIES_H

#include "python/support/state.h"

#include "core/execute/job.h"

typedef struct {
    sv_host_memory *rows;
    Py_buffer *views; /* for each: of its data, its record of written bytes, its carried values and
                         its watch */
    uint32_t count;
} sv_memories;

/* Holds each one's buffer until it is freed, which the caller does either way. Those
 * with rows must have so many, if they are only read and if they are written. */
bool sv_read_memories(sv_memories *memories, PyObject *list, uint64_t read_rows,
                      uint64_t written_rows);
void sv_free_memories(sv_memories *memories);

#endif
