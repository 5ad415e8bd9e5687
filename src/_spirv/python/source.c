/* Source: holds a buffer's export for as long as any module, instruction or view needs it. */
#include "source.h"

#include <structmember.h>

#include "../core/index.h"
#include "../core/names.h"
#include "../core/notes.h"

sv_source *sv_source_new(sv_state *state, PyObject *buffer, PyObject *grammar) {
    sv_source *self = (sv_source *)PyType_GenericAlloc(sv_type(state, SV_SOURCE_TYPE), 0);
    if (self == NULL) return NULL;
    self->state = state;
    self->tables = sv_tables_of(state, grammar);
    bool ok = self->tables != NULL && PyObject_GetBuffer(buffer, &self->view, PyBUF_STRIDES) == 0;
    sv_error error;
    size_t size = (size_t)self->view.len;
    if (ok && !PyBuffer_IsContiguous(&self->view, 'C'))
        ok = sv_fail(&error, SV_BAD_MEANING, 0,
                     "the buffer isn't contiguous: pass a copy, such as bytes(buffer)");
    else if (ok) ok = sv_check_header(self->view.buf, size, &error);
    if (ok && sv_load(self->view.buf, 0) == SV_SWAPPED_MAGIC) {
        self->swapped = calloc(size, 1);
        ok = self->swapped != NULL || sv_no_memory(&error);
        if (ok) sv_swap_words(self->swapped, self->view.buf, size / 4);
    }
    if (ok)
        self->plain = (sv_module){.grammar = &self->tables->grammar,
                                  .bytes = self->swapped ? self->swapped : self->view.buf,
                                  .size = size};
    else if (!PyErr_Occurred()) sv_raise(state, &error);
    return (sv_source *)sv_keep_if(ok, (PyObject *)self);
}

typedef union {
    sv_module map;
    sv_names names;
    sv_notes notes;
    sv_index index;
} any_part;

static bool build_part(any_part *built, int part, const sv_module *module, sv_error *error) {
    switch (part) {
    case SV_PART_MAP: built->map = *module; return sv_module_map(&built->map, error);
    case SV_PART_NAMES: return sv_names_build(&built->names, module, error);
    case SV_PART_NOTES: return sv_notes_build(&built->notes, module, error);
    default: return sv_index_update(&built->index, module, error);
    }
}

static void free_part(any_part *built, int part) {
    if (built == NULL) return;
    if (part == SV_PART_MAP) sv_module_free(&built->map);
    if (part == SV_PART_NAMES) sv_names_free(&built->names);
    if (part == SV_PART_NOTES) sv_notes_free(&built->notes);
    if (part == SV_PART_INDEX) sv_index_free(&built->index);
    free(built);
}

static void *part_from(sv_source *source, int part, const sv_module *module) {
    void *known = sv_read_once(source, &source->parts[part]);
    if (known != NULL) return known;
    any_part *built = calloc(1, sizeof *built);
    if (built == NULL) return PyErr_NoMemory();
    sv_error error;
    PyThreadState *thread = sv_release_gil(module->size / 8);
    bool ok = build_part(built, part, module, &error);
    sv_acquire_gil(thread);
    void *winner =
        ok ? sv_write_once(source, &source->parts[part], built) : sv_raise(source->state, &error);
    if (winner != built) free_part(built, part);
    return winner;
}

void *sv_source_part(sv_source *source, int part) {
    sv_module *map = part_from(source, SV_PART_MAP, &source->plain);
    return part == SV_PART_MAP || map == NULL ? map : part_from(source, part, map);
}

static void dealloc(sv_source *self) {
    for (int part = 0; part < SV_PARTS; part++) free_part(self->parts[part], part);
    free(self->swapped);
    PyBuffer_Release(&self->view);
    Py_XDECREF((PyObject *)self->tables);
    sv_free_object(self);
}

/* The words in our byte order, as bytes. */
static int get_buffer(sv_source *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, (PyObject *)self, (void *)self->plain.bytes,
                             (Py_ssize_t)self->plain.size, 1, flags);
}

static PyObject *get_header(sv_source *self, void *Py_UNUSED(closure)) {
    const uint8_t *bytes = self->plain.bytes;
    return Py_BuildValue("IIII", sv_load(bytes, 1), sv_load(bytes, 2), sv_load(bytes, 3),
                         sv_load(bytes, 4));
}

static PyObject *get_grammar(sv_source *self, void *Py_UNUSED(closure)) {
    return Py_NewRef(self->tables->owner ? self->tables->owner : Py_None);
}
static PyObject *get_big_endian(sv_source *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(self->swapped != NULL);
}

#define SV_LIST_METHOD(name, flags) {#name, (PyCFunction)sv_source_##name, flags, NULL},
static PyMethodDef methods[] = {SV_SOURCE_METHODS(SV_LIST_METHOD){NULL, NULL, 0, NULL}};

static PyGetSetDef properties[] = {
    {"header", (getter)get_header, NULL, NULL, NULL},
    {"grammar", (getter)get_grammar, NULL, NULL, NULL},
    {"big_endian", (getter)get_big_endian, NULL, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyMemberDef members[] = {
    {"tables", T_OBJECT_EX, offsetof(sv_source, tables), READONLY, NULL},
    {"buffer", T_OBJECT, offsetof(sv_source, view.obj), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, dealloc},   {Py_bf_getbuffer, get_buffer}, {Py_tp_methods, methods},
    {Py_tp_getset, properties}, {Py_tp_members, members},      {0, NULL},
};

PyType_Spec sv_source_spec = {"spirv._spirv.Source", sizeof(sv_source), 0,
                              SV_FINAL_TYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
