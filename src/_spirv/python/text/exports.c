/* The functions that read and write text, and the constants that they take and give. */
#include "python/subjects.h"
#include "text.h"
#include "core/text/line.h"
#include "core/text/printer.h"

static const sv_constant print_options[] = {
    {"RAW_IDS", SV_PRINT_RAW_IDS},
    {"HEADER", SV_PRINT_HEADER},
    {"INDENT", SV_PRINT_INDENT},
    {"OFFSETS", SV_PRINT_OFFSETS},
    {"COMMENTS", SV_PRINT_COMMENTS},
    {"NESTED_INDENT", SV_PRINT_NESTED_INDENT},
    {"REORDER_BLOCKS", SV_PRINT_REORDER_BLOCKS},
    {"COLOR", SV_PRINT_COLOR},
};

static const sv_constant token_types[] = {
    {"RESULT", SV_TOKEN_RESULT},
    {"OPCODE", SV_TOKEN_OPCODE},
    {"ID", SV_TOKEN_ID},
    {"NUMBER", SV_TOKEN_NUMBER},
    {"STRING", SV_TOKEN_STRING},
    {"ENUMERANT", SV_TOKEN_ENUMERANT},
    {"INNER_OPCODE", SV_TOKEN_INNER_OPCODE},
};

static PyMethodDef functions[] = {
    {"assemble", SV_FUNCTION(sv_assemble_text), METH_FASTCALL, NULL},
    {"print_bytes", SV_FUNCTION(sv_print_bytes), METH_FASTCALL, NULL},
    {"print_text", sv_print_text, METH_VARARGS, NULL},
    {"print_glslang", sv_print_glslang, METH_VARARGS, NULL},
    {"tokens", sv_tokens, METH_VARARGS, NULL},
    {"listing_dialect", sv_listing_dialect, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

bool sv_add_text(PyObject *extension) {
    SV_TRY(sv_add_constants(extension, "PRINT_OPTIONS", print_options, SV_COUNT(print_options)));
    SV_TRY(sv_add_constants(extension, "TOKEN_TYPES", token_types, SV_COUNT(token_types)));
    return PyModule_AddFunctions(extension, functions) == 0;
}
