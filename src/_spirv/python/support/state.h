/* The extension's state, locks, and the conversions that all of the glue shares. */
#ifndef SV_PYTHON_STATE_H
#define SV_PYTHON_STATE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "core/support/base.h"

#ifdef Py_GIL_DISABLED
#define SV_LOCK(object) Py_BEGIN_CRITICAL_SECTION(object)
#define SV_UNLOCK() Py_END_CRITICAL_SECTION()
#else
#define SV_LOCK(object)                                                                            \
    {                                                                                              \
        (void)(object)
#define SV_UNLOCK() }
#endif

#define SV_ID_CACHE_SIZE 8192u

enum {
    SV_ID_TYPE,
    SV_TABLES_TYPE,
    SV_SOURCE_TYPE,
    SV_INSTRUCTION_TYPE,
    SV_ITERATOR_TYPE,
    SV_MODULE_TYPE,
    SV_RECORD_TYPE,
    SV_PENDING_TYPE,
    SV_PROGRAM_TYPE,
    SV_ERROR,
    SV_DECODE_ERROR,
    SV_ASSEMBLY_ERROR,
    SV_BUILTIN_TABLES,
    SV_FIRST_RECORD /* a Record for each kind in records.h */
};
enum { SV_STATE_OBJECTS = SV_FIRST_RECORD + 16 };

typedef struct {
    PyObject *objects[SV_STATE_OBJECTS];
    /* Recent ids, by their low bits. An int subclass is slow to make, and ids recur. */
    struct {
        PyObject *object;
        uint32_t value;
    } ids[SV_ID_CACHE_SIZE];
    PyObject *id_arguments;
    newfunc new_int;
} sv_state;

#define SV_FINAL_TYPE (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)
/* Defines `traverse` for a type that holds a Source, whose buffer's owner may hold it in turn. */
#define SV_TRAVERSE_SOURCE(type)                                                                   \
    static int traverse(type *self, visitproc visit, void *arg) { /* NOLINT(*-parentheses) */      \
        Py_VISIT(Py_TYPE((PyObject *)self));                                                       \
        Py_VISIT(self->source);                                                                    \
        return 0;                                                                                  \
    }

SV_INLINE PyTypeObject *sv_type(const sv_state *state, int which) {
    return (PyTypeObject *)state->objects[which];
}

/* Reads a field that is filled once, by whichever thread comes first. */
SV_INLINE void *sv_read_once(void *owner, void *const *field) {
    void *value;
    SV_LOCK(owner);
    value = *field;
    SV_UNLOCK();
    return value;
}

/* Fills such a field if it is still empty, and returns what it holds. */
SV_INLINE void *sv_write_once(void *owner, void **field, void *value) {
    SV_LOCK(owner);
    if (*field == NULL) *field = value;
    value = *field;
    SV_UNLOCK();
    return value;
}

/* Marks an object as in use, or as free again, and returns whether it was in use. */
SV_INLINE bool sv_set_busy(void *owner, bool *busy, bool value) {
    bool was_busy;
    SV_LOCK(owner);
    was_busy = *busy;
    *busy = value;
    SV_UNLOCK();
    return was_busy;
}

SV_INLINE bool sv_read_flag(void *owner, const bool *flag) {
    bool value;
    SV_LOCK(owner);
    value = *flag;
    SV_UNLOCK();
    return value;
}

/* Lets other threads run, unless the job is smaller than the cost of a switch. */
SV_INLINE PyThreadState *sv_release_gil(size_t bytes) {
    return bytes >= 4096 ? PyEval_SaveThread() : NULL;
}
SV_INLINE void sv_acquire_gil(PyThreadState *thread) {
    if (thread) PyEval_RestoreThread(thread);
}

/* convert.c. Functions that take `PyObject *item` steal it, and pass on a NULL as failure. */
PyObject *sv_raise(sv_state *state, const sv_error *error);
PyObject *sv_text(const char *text, size_t length);
/* None for SV_NONE. */
PyObject *sv_optional(uint32_t number);
/* An "O&" converter to uint32_t. */
int sv_to_word(PyObject *object, void *word);
bool sv_list_add(PyObject *list, PyObject *item);
bool sv_dict_put(PyObject *dict, PyObject *key_item, PyObject *item);
/* A list of the buffer's words, or of tuples of `width` of them, with None for SV_NONE. Frees it.
 */
PyObject *sv_take_rows(sv_buffer *words, uint32_t width);
PyObject *sv_take_tuple(PyObject **items, size_t count);
PyObject *sv_take_bytes(sv_buffer *buffer);
/* Bytes that nothing else has seen yet, so they may be filled without the GIL. */
PyObject *sv_blank_bytes(size_t rows, size_t row_size, uint8_t **data);
/* Drops the object and gives NULL, unless `ok`. */
PyObject *sv_keep_if(bool ok, PyObject *object);
void sv_free_object(void *object);

/* Adds a type to the extension, and keeps it in a slot of the state unless that is NULL. */
bool sv_add_type(PyObject *extension, PyType_Spec *spec, PyObject **slot);

/* A constant that Python shares. */
typedef struct {
    const char *name;
    uint32_t value;
} sv_constant;
/* Adds a dict from their names to their values, from which Python makes an enum. */
bool sv_add_constants(PyObject *extension, const char *name, const sv_constant *constants,
                      size_t count);

/* For a PyMethodDef whose function doesn't take two objects. */
#define SV_FUNCTION(function) ((PyCFunction)(void (*)(void))(function))

extern PyType_Spec sv_id_spec, sv_record_spec, sv_pending_spec, sv_deferred_spec;

/* files.c */
PyObject *sv_read_small_files(PyObject *module, PyObject *paths);

/* id.c */
PyObject *sv_make_id(sv_state *state, uint32_t value);

SV_INLINE PyObject *sv_id(sv_state *state, uint32_t value) {
    PyObject *cached = state->ids[value % SV_ID_CACHE_SIZE].object;
    if (cached == NULL || state->ids[value % SV_ID_CACHE_SIZE].value != value)
        return sv_make_id(state, value);
    return Py_NewRef(cached);
}

/* record.c */
#define SV_MAX_FIELDS 24u

/* The values for an instance of a Record's class. A zeroed form is an empty one. */
typedef struct {
    PyObject *values[SV_MAX_FIELDS];
    bool failed;
} sv_form;

/* Fills the field of a name from records.h, and steals the value. After a failure, no further
 * value is made. */
#define SV_FILL(form, field, value)                                                                \
    ((form).failed = (form).failed || ((form).values[SV_FIELD_##field] = (value)) == NULL)
#define SV_NOTHING Py_NewRef(Py_None)

/* Takes the form's values. NULL with an exception if filling it failed. */
PyObject *sv_record_make(PyObject *record, sv_form *form);
/* Takes them too, and stores each in its field if that still holds `pending`. */
bool sv_record_complete(PyObject *record, PyObject *object, PyObject *pending, sv_form *form);
PyObject *sv_record_get(PyObject *record, PyObject *object, size_t field);

#endif
