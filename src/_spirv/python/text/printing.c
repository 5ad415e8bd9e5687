/* Modules and single instructions as text. */
#include "text.h"

#include "core/glslang/listing.h"
#include "core/text/line.h"
#include "core/text/printer.h"

/* Printing takes several passes, so it works on a copy of any buffer but bytes. */
static bool print_snapshot(const sv_module *plain, bool copy, bool listing, uint32_t options,
                           sv_buffer *out, sv_error *error) {
    sv_module module = *plain;
    sv_buffer snapshot = {0};
    if (copy) {
        sv_append(&snapshot, module.bytes, module.size);
        if (snapshot.failed) return sv_no_memory(error);
        module.bytes = (const uint8_t *)snapshot.data;
    }
    bool ok = sv_module_map(&module, error) &&
              sv_check_end(&module, module.starts[module.count], error) &&
              (listing ? sv_print_listing(&module, options & SV_PRINT_HEADER, out, error)
                       : sv_print_module(&module, options, out, error));
    sv_module_free(&module);
    sv_buffer_free(&snapshot);
    return ok;
}

static PyObject *print(sv_source *self, PyObject *argument, bool listing) {
    uint32_t options;
    if (!sv_to_word(argument, &options)) return NULL;
    bool copy =
        self->swapped == NULL && (self->view.obj == NULL || !PyBytes_CheckExact(self->view.obj));
    sv_buffer out = {0};
    sv_error error;
    PyThreadState *thread = sv_release_gil(self->context.plain.size);
    bool ok = print_snapshot(&self->context.plain, copy, listing, options, &out, &error);
    sv_acquire_gil(thread);
    PyObject *text = ok ? sv_text(out.data, out.size) : sv_raise(self->state, &error);
    sv_buffer_free(&out);
    return text;
}

static PyObject *print_held(PyObject *module, PyObject *arguments, bool listing) {
    PyObject *holder, *options;
    if (!PyArg_UnpackTuple(arguments, "print", 2, 2, &holder, &options)) return NULL;
    sv_source *source = sv_source_of(PyModule_GetState(module), holder);
    return source ? print(source, options, listing) : NULL;
}

PyObject *sv_print_text(PyObject *module, PyObject *arguments) {
    return print_held(module, arguments, false);
}
PyObject *sv_print_glslang(PyObject *module, PyObject *arguments) {
    return print_held(module, arguments, true);
}

PyObject *sv_print_bytes(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "print_bytes takes 2 arguments");
    sv_source *source = sv_source_new(PyModule_GetState(module), arguments[0], Py_None);
    PyObject *text = source ? print(source, arguments[1], false) : NULL;
    Py_XDECREF((PyObject *)source);
    return text;
}

static bool begin_lines(sv_source *self, sv_line_printer *printer, sv_buffer *out,
                        sv_error *error) {
    const sv_module *module = sv_mapped(self);
    *printer =
        (sv_line_printer){.module = module,
                          .names = module ? sv_source_analysis(self, SV_ANALYSIS_NAMES) : NULL,
                          .out = out,
                          .error = error};
    return printer->names != NULL;
}

static bool print_line(sv_source *self, sv_line_printer *printer, uint32_t number) {
    bool ok = number < printer->module->count ? sv_print_line(printer, number, 0)
                                              : sv_fail(printer->error, SV_BAD_MEANING, 0,
                                                        "the buffer has changed since it was read");
    return ok || sv_raise(self->state, printer->error);
}

PyObject *sv_source_line(sv_source *self, uint32_t start) {
    sv_buffer out = {0};
    sv_error error;
    sv_line_printer printer;
    bool ok = begin_lines(self, &printer, &out, &error) &&
              print_line(self, &printer, sv_number_of_word(printer.module, start));
    PyObject *text = ok ? sv_text(out.data, out.size) : NULL;
    sv_buffer_free(&out);
    return text;
}

static PyObject *token_list(const sv_buffer *out, const sv_buffer *tokens) {
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
    for (size_t at = 0; ok && at < tokens->size / sizeof(sv_token); at++) {
        const sv_token *token = (const sv_token *)(void *)tokens->data + at;
        uint32_t id = token->type == SV_TOKEN_ID || token->type == SV_TOKEN_RESULT ? token->id : 0;
        ok = sv_list_add(
            list, Py_BuildValue("iNI", (int)token->type,
                                sv_text(out->data + token->start, token->end - token->start), id));
    }
    return sv_keep_if(ok, list);
}

PyObject *sv_tokens(PyObject *module, PyObject *arguments) {
    PyObject *holder;
    uint32_t number;
    if (!PyArg_ParseTuple(arguments, "OO&", &holder, sv_to_word, &number)) return NULL;
    sv_source *self = sv_source_of(PyModule_GetState(module), holder);
    sv_buffer out = {0}, tokens = {0};
    sv_error error;
    sv_line_printer printer;
    if (self == NULL || !begin_lines(self, &printer, &out, &error)) return NULL;
    printer.tokens = &tokens;
    PyObject *list = print_line(self, &printer, number) ? token_list(&out, &tokens) : NULL;
    sv_buffer_free(&out);
    sv_buffer_free(&tokens);
    return list;
}
