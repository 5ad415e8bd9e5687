/* The methods of Source, which the Python package calls. The stub says what each gives. */
#ifndef SV_PYTHON_SOURCE_METHODS_H
#define SV_PYTHON_SOURCE_METHODS_H

#include "python/binary/instruction.h"
#include "core/analysis/decorations.h"

/* clang-format off */
#define SV_SOURCE_METHODS(X) \
    /* source_survey.c */ \
    X(find, METH_VARARGS) \
    X(histogram, METH_NOARGS) \
    X(columns, METH_O) \
    X(sections, METH_NOARGS) \
    X(requirements, METH_NOARGS) \
    X(line_marks, METH_NOARGS) X(work_columns, METH_NOARGS) \
    X(summary, METH_NOARGS) \
    /* source_queries.c */ \
    X(at, METH_O) \
    X(number_of, METH_O) \
    X(definition, METH_O) \
    X(users, METH_O) \
    X(annotations, METH_O) \
    X(callees, METH_O) X(dependencies, METH_O) \
    X(is_debug, METH_O) \
    X(has_side_effects, METH_O) \
    X(is_transposed, METH_NOARGS) \
    X(blocks, METH_O)
/* clang-format on */

#define SV_DECLARE_METHOD(name, flags)                                                             \
    PyObject *sv_source_##name(sv_source *self, PyObject *argument);
SV_SOURCE_METHODS(SV_DECLARE_METHOD)

PyObject *sv_span_text(const sv_module *module, sv_text_span span);
/* These give None for what is absent. */
PyObject *sv_optional_text(const sv_module *module, sv_text_span span);
PyObject *sv_optional_decoration(const sv_decorations *decorations, sv_decoration decoration);
/* A DescriptorRow for each variable that needs a descriptor. */
PyObject *sv_descriptor_rows(sv_source *self);

#endif
