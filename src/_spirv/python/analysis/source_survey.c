/* Source's methods that pass over the whole module. */
#include "source_methods.h"

#include "core/analysis/requirements.h"
#include "core/analysis/source_lines.h"
#include "core/analysis/work.h"
#include "core/binary/columns.h"
#include "core/binary/counts.h"
#include "core/binary/search.h"

static PyObject *instructions_at(sv_source *self, const sv_buffer *starts) {
    PyObject *list = starts->failed ? PyErr_NoMemory() : PyList_New(0);
    bool ok = list != NULL;
    sv_instruction instruction;
    for (uint32_t at = 0; ok && at < sv_length(starts); at++)
        if (sv_frame(&self->context.plain, sv_items(starts)[at], &instruction))
            ok = sv_list_add(list, sv_instruction_new(self, instruction));
    return sv_keep_if(ok, list);
}

PyObject *sv_source_find(sv_source *self, PyObject *argument) {
    PyObject *list;
    int count_only;
    if (!PyArg_ParseTuple(argument, "O!p", &PyTuple_Type, &list, &count_only)) return NULL;
    size_t count = (size_t)PyTuple_Size(list);
    sv_query *queries = calloc(count + 1, sizeof *queries);
    if (queries == NULL) return PyErr_NoMemory();
    const sv_module *module = &self->context.plain;
    for (size_t at = 0; module != NULL && at < count; at++) {
        if (!PyArg_ParseTuple(PyTuple_GetItem(list, (Py_ssize_t)at), "O&O&", sv_to_word,
                              &queries[at].set, sv_to_word, &queries[at].opcode))
            module = NULL;
        else if (queries[at].set != SV_KIND_OP) module = sv_mapped(self);
    }
    PyObject *result = NULL;
    if (module != NULL) {
        sv_buffer starts = {0};
        PyThreadState *thread = sv_release_gil(module->size / 16);
        uint32_t found = sv_find_instructions(module, queries, count, count_only ? NULL : &starts);
        sv_acquire_gil(thread);
        result = count_only ? PyLong_FromUnsignedLong(found) : instructions_at(self, &starts);
        sv_buffer_free(&starts);
    }
    free(queries);
    return result;
}

static bool count_opcodes(sv_source *self, sv_buffer *pairs) {
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->context.plain.size / 16);
    bool ok = sv_histogram(&self->context.plain, pairs, &error);
    sv_acquire_gil(thread);
    return ok || sv_raise(self->state, &error);
}

PyObject *sv_source_histogram(sv_source *self, PyObject *Py_UNUSED(argument)) {
    sv_buffer pairs = {0};
    PyObject *counts = count_opcodes(self, &pairs) ? PyDict_New() : NULL;
    bool ok = counts != NULL;
    for (uint32_t at = 0; ok && at < sv_length(&pairs); at += 2) {
        PyObject *opcode = sv_opcode(self->tables, sv_items(&pairs)[at]);
        ok = sv_dict_put(counts, opcode,
                         opcode ? PyLong_FromUnsignedLong(sv_items(&pairs)[at + 1]) : NULL);
    }
    sv_buffer_free(&pairs);
    return sv_keep_if(ok, counts);
}

PyObject *sv_source_columns(sv_source *self, PyObject *argument) {
    uint32_t rows;
    uint8_t *data = NULL;
    if (!sv_to_word(argument, &rows)) return NULL;
    PyObject *bytes = sv_blank_bytes(rows, (size_t)SV_COLUMNS * 4, &data);
    if (bytes == NULL) return NULL;
    PyThreadState *thread = sv_release_gil(self->context.plain.size / 8);
    sv_fill_columns(&self->context.plain, rows, data);
    sv_acquire_gil(thread);
    return bytes;
}

PyObject *sv_source_sections(sv_source *self, PyObject *Py_UNUSED(argument)) {
    uint32_t words[SV_SECTION_FUNCTIONS + 1] = {0};
    sv_measure_sections(&self->context.plain, words);
    sv_buffer rows = {0};
    sv_append(&rows, words, sizeof words);
    return sv_take_rows(&rows, 1);
}

static PyObject *requirement_list(const sv_buffer *rows) {
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
    for (uint32_t at = 0; ok && at < SV_ROW_COUNT(sv_requirement, rows); at++) {
        sv_requirement row = SV_ROWS(sv_requirement, rows)[at];
        ok = sv_list_add(list, Py_BuildValue("NsI", sv_text(row.name.text, row.name.length),
                                             row.choices, row.number));
    }
    return sv_keep_if(ok, list);
}

PyObject *sv_source_requirements(sv_source *self, PyObject *Py_UNUSED(argument)) {
    sv_requirements found;
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->context.plain.size);
    bool ok = sv_find_requirements(&self->context, &found, &error);
    sv_acquire_gil(thread);
    PyObject *capabilities =
        ok ? requirement_list(&found.capabilities) : sv_raise(self->state, &error);
    PyObject *extensions = capabilities ? requirement_list(&found.extensions) : NULL;
    PyObject *result = extensions ? Py_BuildValue("OO(IN)", capabilities, extensions, found.version,
                                                  sv_optional(found.version_cause))
                                  : NULL;
    Py_XDECREF(capabilities);
    Py_XDECREF(extensions);
    sv_requirements_free(&found);
    return result;
}

PyObject *sv_source_line_marks(sv_source *self, PyObject *Py_UNUSED(argument)) {
    const sv_module *module = sv_mapped(self);
    uint8_t *data = NULL;
    PyObject *bytes = module ? sv_blank_bytes(module->count, 4, &data) : NULL;
    if (bytes != NULL) sv_find_line_marks(module, data);
    return bytes;
}

PyObject *sv_source_work_columns(sv_source *self, PyObject *Py_UNUSED(argument)) {
    const sv_module *module = sv_mapped(self);
    uint8_t *data = NULL;
    PyObject *bytes = module ? sv_blank_bytes(module->count, 2 * sizeof(uint32_t), &data) : NULL;
    if (bytes != NULL) sv_fill_work_columns(module, data);
    return bytes;
}

static PyObject *name_of(const sv_grammar *grammar, uint32_t kind, uint32_t value) {
    const sv_entry_row *entry = kind == SV_NONE ? NULL : sv_find_value(grammar, kind, value);
    return entry ? PyUnicode_InternFromString(sv_string(grammar, entry->name))
                 : PyUnicode_FromFormat("%u", value);
}

/* The names of the first operands of the leading instructions with this opcode. */
static PyObject *leading_names(sv_source *self, uint32_t opcode) {
    const sv_grammar *grammar = self->context.plain.grammar;
    const sv_entry_row *entry = sv_opcode_entry(grammar, opcode);
    uint32_t kind =
                 entry && entry->operand_count ? grammar->operands[entry->operands].kind : SV_NONE,
             section = 0;
    PyObject *names = PyList_New(0);
    bool ok = names != NULL;
    sv_instruction instruction;
    for (uint32_t at = SV_HEADER_WORDS; ok && section <= SV_SECTION_ENTRY_POINTS &&
                                        sv_frame(&self->context.plain, at, &instruction);
         at += instruction.count) {
        section = sv_next_section(grammar, section, instruction.opcode);
        if (instruction.opcode == opcode)
            ok = sv_list_add(
                names, name_of(grammar, kind, sv_word(instruction, SV_OpCapability_Capability)));
    }
    return sv_keep_if(ok, names);
}

/* Fills two lists: the opcodes that occur, and their counts. */
static bool list_opcodes(sv_source *self, PyObject *const lists[2]) {
    sv_buffer pairs = {0};
    bool ok = count_opcodes(self, &pairs);
    for (uint32_t at = 0; ok && at < sv_length(&pairs); at += 2) {
        uint32_t opcode = sv_items(&pairs)[at];
        ok = sv_list_add(lists[0], PyLong_FromUnsignedLong(opcode)) &&
             sv_list_add(lists[1], PyLong_FromUnsignedLong(sv_items(&pairs)[at + 1]));
    }
    sv_buffer_free(&pairs);
    return ok;
}

PyObject *sv_source_summary(sv_source *self, PyObject *Py_UNUSED(argument)) {
    PyObject *parts[5] = {PyList_New(0), PyList_New(0)};
    bool ok = parts[0] && parts[1] && list_opcodes(self, parts) &&
              (parts[2] = leading_names(self, SV_OpCapability)) != NULL &&
              (parts[3] = leading_names(self, SV_OpEntryPoint)) != NULL &&
              (parts[4] = sv_descriptor_rows(self)) != NULL;
    PyObject *summary =
        ok ? PyTuple_Pack(5, parts[0], parts[1], parts[2], parts[3], parts[4]) : NULL;
    for (size_t at = 0; at < SV_COUNT(parts); at++) Py_XDECREF(parts[at]);
    return summary;
}
