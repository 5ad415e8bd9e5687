/* The extension's state, its objects' layouts, and the helpers that its files share. */
#ifndef SV_STATE_H
#define SV_STATE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "../core/facts.h"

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
    SV_DRAFT_TYPE,
    SV_RECORD_TYPE,
    SV_REFLECTOR_TYPE,
    SV_ERROR,
    SV_DECODE_ERROR,
    SV_ASSEMBLY_ERROR,
    SV_BUILTIN_TABLES,
    SV_STATE_OBJECTS
};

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

/* A grammar's tables, with the enum classes and members made so far. */
typedef struct {
    PyObject_HEAD
    sv_state *state;
    sv_grammar grammar;
    PyObject *packed;              /* owns the tables' memory; NULL if built in */
    PyObject *owner;               /* the spirv.Grammar; NULL if built in */
    PyObject **members, **classes; /* by entry, and by kind */
} sv_tables;

enum { SV_PART_MAP, SV_PART_NAMES, SV_PART_NOTES, SV_PART_INDEX, SV_PARTS };

/* The one owner of a module's buffer, and of what has been worked out from it. */
typedef struct {
    PyObject_HEAD
    sv_state *state;
    sv_tables *tables;
    Py_buffer view;
    uint8_t *swapped; /* a big-endian module's words, in our byte order */
    sv_module plain;  /* unmapped */
    void *parts[SV_PARTS];
} sv_source;

typedef struct {
    PyObject_HEAD
    PyObject *opcode;
    sv_source *source;
    uint32_t start, opcode_value;
    Py_ssize_t count; /* of words; also the shape of the exported buffer */
} sv_py_instruction;

extern PyType_Spec sv_id_spec, sv_tables_spec, sv_source_spec, sv_instruction_spec,
    sv_iterator_spec, sv_module_spec, sv_draft_spec, sv_record_spec, sv_reflector_spec;

#define SV_FINAL_TYPE (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)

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
PyObject *sv_span_text(const sv_module *module, sv_text_span span);
/* None if it is absent. */
PyObject *sv_number_fact(const sv_facts *facts, sv_fact fact);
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

/* id.c */
PyObject *sv_make_id(sv_state *state, uint32_t value);

SV_INLINE PyObject *sv_id(sv_state *state, uint32_t value) {
    PyObject *cached = state->ids[value % SV_ID_CACHE_SIZE].object;
    if (cached == NULL || state->ids[value % SV_ID_CACHE_SIZE].value != value)
        return sv_make_id(state, value);
    return Py_NewRef(cached);
}

/* tables.c, enums.c */
sv_tables *sv_builtin_tables(sv_state *state);
/* A new reference to the tables of a spirv.Grammar, or to the built-in ones for None. */
sv_tables *sv_tables_of(sv_state *state, PyObject *grammar);
PyObject *sv_enum_class(sv_tables *tables, uint32_t kind);
PyObject *sv_make_member(sv_tables *tables, uint32_t kind, const sv_entry_row *entry);
PyObject *sv_mask(sv_tables *tables, uint32_t kind, uint32_t mask);
PyObject *sv_tables_spv(sv_tables *tables, PyObject *unused);
PyObject *sv_tables_opmap(sv_tables *tables, PyObject *unused);
PyObject *sv_tables_opname(sv_tables *tables, PyObject *unused);

/* The enum member of an entry; without one, the plain value. */
SV_INLINE PyObject *sv_member(sv_tables *tables, uint32_t kind, const sv_entry_row *entry,
                              uint32_t value) {
    if (SV_UNLIKELY(entry == NULL)) return PyLong_FromUnsignedLong(value);
    PyObject *member =
        sv_read_once(tables, (void **)&tables->members[entry - tables->grammar.entries]);
    return SV_UNLIKELY(member == NULL) ? sv_make_member(tables, kind, entry) : Py_NewRef(member);
}

SV_INLINE PyObject *sv_enumerant(sv_tables *tables, const char *kind_name, uint32_t value) {
    uint32_t kind = sv_find_kind(&tables->grammar, kind_name);
    return sv_member(tables, kind,
                     kind == SV_NONE ? NULL : sv_find_value(&tables->grammar, kind, value), value);
}

SV_INLINE PyObject *sv_opcode(sv_tables *tables, uint32_t opcode) {
    return sv_member(tables, SV_KIND_OP, sv_opcode_entry(&tables->grammar, opcode), opcode);
}

SV_INLINE bool sv_put_next(PyObject ***cursor, PyObject *value) {
    *(*cursor)++ = value;
    return value != NULL;
}
/* Fills an array through its cursor `item`. Joined by &&, these stop at the first exception. */
#define SV_NEXT(value) sv_put_next(&item, value)
#define SV_NOTHING Py_NewRef(Py_None)

/* record.c: an instance of a Record's class. The items are its fields, in order. */
PyObject *sv_record_make(PyObject *record, PyObject **items, size_t count);
PyObject *sv_record_get(PyObject *record, PyObject *object, size_t number);

/* files.c */
PyObject *sv_read_small_files(PyObject *module, PyObject *paths);

/* listing.c */
PyObject *sv_listing_dialect(PyObject *module, PyObject *unused);

/* source_text.c: a binary's text, without the cost of making a Module. */
PyObject *sv_print_bytes(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

/* source.c */
sv_source *sv_source_new(sv_state *state, PyObject *buffer, PyObject *grammar);
/* One of SV_PART, built on first use. NULL with an exception. */
void *sv_source_part(sv_source *source, int part);
SV_INLINE const sv_module *sv_mapped(sv_source *source) {
    return sv_source_part(source, SV_PART_MAP);
}

/* instruction.c, iterator.c */
PyObject *sv_instruction_new(sv_source *source, sv_instruction instruction);
/* The instruction of a number; fails if the buffer no longer has that many. */
PyObject *sv_instruction_numbered(sv_source *source, size_t number);
PyObject *sv_iterator_new(sv_source *source);

/* decoder.c: the operands from word `first` on, but for the result and its type. If they depend on
 * other instructions and the module isn't mapped, gives None. The instruction comes in parts,
 * since copying the struct stalls the processor for a tenth of the call. */
PyObject *sv_decode(sv_tables *tables, const sv_module *module, uint32_t start, uint32_t size,
                    uint32_t opcode, uint32_t first);
/* encoder.c: appends the words of a tuple of operands to an instruction's leading words. */
bool sv_encode(sv_tables *tables, const sv_module *module, uint32_t id_limit, PyObject *operands,
               sv_buffer *words);

#endif
