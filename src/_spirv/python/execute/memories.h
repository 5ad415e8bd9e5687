/* The host's memory for a job, from Python's `Memory` objects. */
#ifndef SV_PYTHON_EXECUTE_MEMORIES_H
#define SV_PYTHON_EXECUTE_MEMORIES_H

#include "python/support/state.h"

#include "core/execute/job.h"

typedef struct {
    sv_host_memory *rows;
    Py_buffer *views; /* for each, of its data and of its record of written bytes */
    uint32_t count;
} sv_memories;

/* Holds each one's buffer until it is freed, which the caller does either way. */
bool sv_read_memories(sv_memories *memories, PyObject *list, uint64_t invocations);
void sv_free_memories(sv_memories *memories);

#endif
