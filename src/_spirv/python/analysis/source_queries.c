/* Source's methods that answer for one id or one function. */
#include "source_methods.h"

#include "python/support/records.h"
#include "core/analysis/dominators.h"
#include "core/analysis/slices/dependencies.h"
#include "core/analysis/source_lines.h"
#include "core/analysis/usage.h"
#include "core/analysis/uses.h"
#include "core/binary/walker.h"
#include "core/grammar/effects.h"
#include "core/reflect/resources.h"
#include "core/reflect/stages.h"

/* The mapped module, with the argument as a word. */
static const sv_module *begin(sv_source *self, PyObject *argument, uint32_t *word) {
    return sv_to_word(argument, word) ? sv_mapped(self) : NULL;
}

/* The same for an argument that is the number of an instruction. */
static const sv_module *begin_at(sv_source *self, PyObject *argument, uint32_t *number) {
    const sv_module *module = begin(self, argument, number);
    if (module == NULL || *number < module->count) return module;
    PyErr_Format(self->state->objects[SV_ERROR], "there is no instruction %u", *number);
    return NULL;
}

PyObject *sv_source_at(sv_source *self, PyObject *argument) {
    uint32_t number;
    return begin_at(self, argument, &number) ? sv_instruction_numbered(self, number) : NULL;
}

PyObject *sv_source_number_of(sv_source *self, PyObject *argument) {
    uint32_t offset;
    const sv_module *module = begin(self, argument, &offset);
    if (module == NULL) return NULL;
    uint32_t number = sv_number_of_word(module, offset / 4);
    return sv_optional(number < module->count && module->starts[number] == offset / 4 ? number
                                                                                      : SV_NONE);
}

PyObject *sv_source_definition(sv_source *self, PyObject *argument) {
    uint32_t id;
    const sv_module *module = begin(self, argument, &id);
    if (module == NULL) return NULL;
    sv_instruction definition = sv_definition(module, id);
    return definition.count ? sv_instruction_new(self, definition) : Py_NewRef(Py_None);
}

PyObject *sv_source_users(sv_source *self, PyObject *argument) {
    uint32_t id;
    const sv_module *module = begin(self, argument, &id);
    const sv_uses *index = module ? sv_source_analysis(self, SV_ANALYSIS_USES) : NULL;
    if (index == NULL) return NULL;
    sv_buffer numbers = {0};
    sv_find_users(index, module, id, &numbers);
    PyObject *list = numbers.failed ? PyErr_NoMemory() : PyList_New(0);
    bool ok = list != NULL;
    while (ok && numbers.size > 0)
        ok = sv_list_add(list,
                         sv_instruction_new(self, sv_instruction_at(module, sv_pop(&numbers))));
    sv_buffer_free(&numbers);
    return sv_keep_if(ok, list);
}

/* The dict under a key, made if need be. Steals the key, and lends the result. */
static PyObject *inner_dict(PyObject *outer, PyObject *key_item) {
    PyObject *inner = key_item ? PyDict_GetItemWithError(outer, key_item) : NULL;
    if (inner != NULL || PyErr_Occurred()) {
        Py_XDECREF(key_item);
        return inner;
    }
    inner = PyDict_New();
    return sv_dict_put(outer, key_item, inner) ? inner : NULL;
}

/* The first name wins. A repeated decoration's operands follow each other in a list. Steals both
 * items. */
static bool add_annotation(PyObject *annotations, PyObject *key_item, PyObject *item) {
    PyObject *known = key_item && item ? PyDict_GetItemWithError(annotations, key_item) : NULL;
    if (known == NULL)
        return sv_dict_put(annotations, key_item, sv_keep_if(!PyErr_Occurred(), item));
    PyObject *kept =
        key_item == Py_None || PyList_Check(known) ? Py_NewRef(known) : PySequence_List(known);
    bool ok = key_item == Py_None ||
              (kept != NULL && PyList_SetSlice(kept, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, item) == 0);
    Py_DECREF(item);
    return sv_dict_put(annotations, key_item, sv_keep_if(ok, kept));
}

/* The usual decoration has at most a number, and the usual name is well-formed. */
static bool read_annotation(sv_source *self, const sv_module *module, sv_annotation annotation,
                            PyObject *annotations) {
    sv_instruction instruction = sv_instruction_at(module, annotation.number);
    bool is_name = sv_is_naming(instruction.opcode);
    size_t length = 0;
    const char *name = is_name ? sv_string_at(instruction, annotation.at, &length) : NULL;
    if (name != NULL) return add_annotation(annotations, Py_NewRef(Py_None), sv_text(name, length));
    uint32_t kind = 0;
    const sv_entry_row *entry = sv_opcode_entry(module->grammar, instruction.opcode);
    const sv_entry_row *closing =
        sv_closing_enumerant(module->grammar, entry, instruction, annotation.at - 1, &kind);
    if (closing != NULL) {
        PyObject *key = sv_member(self->tables, kind, closing, closing->value);
        const char *format = closing->operand_count ? "(I)" : "()";
        return key &&
               add_annotation(annotations, key,
                              Py_BuildValue(format, sv_word(instruction, annotation.at + 1)));
    }
    PyObject *operands = sv_decode(self->tables, module, instruction.start, instruction.count,
                                   instruction.opcode, annotation.at);
    bool ok =
        operands != NULL && (is_name || PyTuple_Size(operands) == 0 ||
                             add_annotation(annotations, Py_NewRef(PyTuple_GetItem(operands, 0)),
                                            PyTuple_GetSlice(operands, 1, PY_SSIZE_T_MAX)));
    Py_XDECREF(operands);
    return ok;
}

PyObject *sv_source_annotations(sv_source *self, PyObject *argument) {
    uint32_t id;
    const sv_module *module = begin(self, argument, &id);
    const sv_annotations *annotations =
        module ? sv_source_analysis(self, SV_ANALYSIS_ANNOTATIONS) : NULL;
    PyObject *by_member = annotations ? PyDict_New() : NULL;
    if (by_member == NULL) return NULL;
    bool ok = true;
    sv_annotation annotation;
    for (sv_annotation_cursor cursor = sv_annotations_of(annotations, module, id);
         ok && sv_next_annotation(&cursor, &annotation);) {
        PyObject *of_member = inner_dict(by_member, sv_optional(annotation.member));
        ok = of_member != NULL && read_annotation(self, module, annotation, of_member);
    }
    return sv_keep_if(ok, by_member);
}

PyObject *sv_span_text(const sv_module *module, sv_text_span span) {
    return sv_text((const char *)module->bytes + (size_t)span.word * 4, span.length);
}

PyObject *sv_optional_text(const sv_module *module, sv_text_span span) {
    return span.word ? sv_span_text(module, span) : SV_NOTHING;
}

PyObject *sv_optional_decoration(const sv_decorations *decorations, sv_decoration decoration) {
    return sv_has(decorations, decoration)
               ? PyLong_FromUnsignedLong(decorations->numbers[decoration])
               : Py_NewRef(Py_None);
}

static PyObject *descriptor_row(sv_source *self, const sv_resource *resource) {
    const sv_decorations *decorations = &resource->decorations;
    sv_form form = {0};
    SV_FILL(form, DescriptorRow_name, sv_span_text(&self->context.plain, decorations->name));
    SV_FILL(form, DescriptorRow_type_name, sv_span_text(&self->context.plain, resource->type_name));
    SV_FILL(form, DescriptorRow_type_id, PyLong_FromUnsignedLong(resource->type));
    SV_FILL(form, DescriptorRow_set, sv_optional_decoration(decorations, SV_HAS_DescriptorSet));
    SV_FILL(form, DescriptorRow_binding, sv_optional_decoration(decorations, SV_HAS_Binding));
    SV_FILL(form, DescriptorRow_descriptor_type,
            PyLong_FromUnsignedLong(resource->descriptor_type));
    SV_FILL(form, DescriptorRow_count, sv_optional(resource->count));
    return sv_make(self->state, SV_RECORD_DescriptorRow, &form);
}

PyObject *sv_descriptor_rows(sv_source *self) {
    const sv_module *module = sv_mapped(self);
    const sv_annotations *annotations =
        module ? sv_source_analysis(self, SV_ANALYSIS_ANNOTATIONS) : NULL;
    if (annotations == NULL) return NULL;
    sv_buffer found = {0};
    sv_error error;
    PyObject *rows = sv_find_resources(module, annotations, &found, &error)
                         ? PyList_New(0)
                         : sv_raise(self->state, &error);
    bool ok = rows != NULL;
    for (uint32_t at = 0; ok && at < sv_resource_count(&found); at++)
        if (sv_resource_at(&found, at)->descriptor_type != SV_NONE)
            ok = sv_list_add(rows, descriptor_row(self, sv_resource_at(&found, at)));
    sv_buffer_free(&found);
    return sv_keep_if(ok, rows);
}

static sv_effect effect_at(const sv_module *module, uint32_t number) {
    sv_instruction instruction = sv_instruction_at(module, number);
    return sv_effect_of(module->grammar, &module->imports, instruction.bytes, instruction.count);
}

PyObject *sv_source_has_side_effects(sv_source *self, PyObject *argument) {
    uint32_t number;
    const sv_module *module = begin_at(self, argument, &number);
    return module ? PyBool_FromLong(sv_has_side_effects(effect_at(module, number))) : NULL;
}

PyObject *sv_source_is_debug(sv_source *self, PyObject *argument) {
    uint32_t number;
    const sv_module *module = begin_at(self, argument, &number);
    if (module == NULL) return NULL;
    return PyBool_FromLong(sv_is_debug_data(module, sv_instruction_at(module, number)) &&
                           effect_at(module, number) != SV_EFFECT_WRITES);
}

PyObject *sv_source_is_transposed(sv_source *self, PyObject *Py_UNUSED(argument)) {
    const sv_module *module = sv_mapped(self);
    return module ? PyBool_FromLong(sv_has_transposed_source(module)) : NULL;
}

PyObject *sv_source_callees(sv_source *self, PyObject *argument) {
    uint32_t number;
    const sv_module *module = begin_at(self, argument, &number);
    if (module == NULL) return NULL;
    sv_buffer ids = {0};
    sv_error error;
    if (sv_find_callees(module, number, &ids, &error)) return sv_take_rows(&ids, 1);
    sv_buffer_free(&ids);
    return sv_raise(self->state, &error);
}

PyObject *sv_source_dependencies(sv_source *self, PyObject *argument) {
    uint32_t id;
    const sv_module *module = begin(self, argument, &id);
    if (module == NULL) return NULL;
    sv_buffer ids = {0};
    sv_error error;
    PyThreadState *thread = sv_release_gil(module->size);
    bool ok = sv_find_dependencies(&self->context, id, &ids, &error);
    sv_acquire_gil(thread);
    if (ok) return sv_take_rows(&ids, 1);
    sv_buffer_free(&ids);
    return sv_raise(self->state, &error);
}

static PyObject *block_row(sv_source *self, const sv_blocks *function, uint32_t at,
                           uint32_t dominator, uint32_t loop_depth) {
    const sv_block *block = &function->blocks[at];
    sv_buffer successors = {0};
    for (uint32_t edge = 0; edge < block->edge_count; edge++)
        sv_push(&successors, function->edges[block->edges + edge]);
    sv_form form = {0};
    SV_FILL(form, BlockRow_successors, sv_take_rows(&successors, 1));
    SV_FILL(form, BlockRow_first, sv_optional(block->first));
    SV_FILL(form, BlockRow_end, sv_optional(block->end));
    SV_FILL(form, BlockRow_terminator, sv_optional(block->terminator));
    SV_FILL(form, BlockRow_merge, sv_optional(block->merge));
    SV_FILL(form, BlockRow_continue_target, sv_optional(block->continue_target));
    SV_FILL(form, BlockRow_dominator, sv_optional(dominator));
    SV_FILL(form, BlockRow_loop_depth, sv_optional(loop_depth));
    return sv_make(self->state, SV_RECORD_BlockRow, &form);
}

PyObject *sv_source_blocks(sv_source *self, PyObject *argument) {
    uint32_t number;
    const sv_module *module = begin_at(self, argument, &number);
    if (module == NULL || sv_source_analysis(self, SV_ANALYSIS_FUNCTIONS) == NULL) return NULL;
    sv_error error;
    const sv_blocks *function = sv_context_blocks(&self->context, number, &error);
    if (function == NULL) return sv_raise(self->state, &error);
    uint32_t *dominators = calloc((size_t)function->count * 2 + 1, sizeof *dominators);
    if (dominators == NULL) return PyErr_NoMemory();
    uint32_t *loop_depths = dominators + function->count;
    PyObject *rows = sv_blocks_analyse(function, dominators, loop_depths, &error)
                         ? PyList_New(0)
                         : sv_raise(self->state, &error);
    bool ok = rows != NULL;
    for (uint32_t at = 0; ok && at < function->count; at++)
        ok = sv_list_add(rows, block_row(self, function, at, dominators[at], loop_depths[at]));
    free(dominators);
    return sv_keep_if(ok, rows);
}
