/* The tables of glslang's dialect, for the reader of listings. */
#include "text.h"

#include "core/glslang/dialect.h"

static PyObject *names(void) {
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
    for (size_t which = 0; which < SV_LISTING_KINDS; which++) {
        const sv_listing_kind *kind = &sv_listing_kinds[which];
        for (size_t at = 0; ok && at < kind->count; at++)
            ok = sv_list_add(list, Py_BuildValue("sIs", kind->kind, kind->names[at].value,
                                                 kind->names[at].text));
    }
    return sv_keep_if(ok, list);
}

static PyObject *layouts(void) {
    static const char *const tails[] = {
        [SV_LISTING_NO_TAIL] = "",        [SV_LISTING_LITERALS] = "literals",
        [SV_LISTING_IDS] = "ids",         [SV_LISTING_STRINGS] = "strings",
        [SV_LISTING_DATA] = "data",       [SV_LISTING_CASES] = "cases",
        [SV_LISTING_MEMBERS] = "members",
    };
    PyObject *list = PyList_New(0);
    bool ok = list != NULL;
    for (size_t at = 0; ok && at < sv_listing_layout_count; at++) {
        const sv_listing_layout *layout = &sv_listing_layouts[at];
        ok = sv_list_add(list, Py_BuildValue("IIsI", layout->opcode, layout->shape,
                                             tails[layout->tail], layout->tail_at));
    }
    return sv_keep_if(ok, list);
}

PyObject *sv_listing_dialect(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    PyObject *first = names();
    return first ? Py_BuildValue("NN", first, layouts()) : NULL;
}
