/* Texel formats, and conversions between buffers. */
#include "formats.h"
#include "python/subjects.h"

int sv_to_texel_format(PyObject *object, void *format) {
    unsigned char kind, bits[4];
    int is_srgb;
    if (!PyArg_Parse(object, "(b(bbbb)p)", &kind, bits, bits + 1, bits + 2, bits + 3, &is_srgb))
        return 0;
    sv_texel_format given = {(sv_texel_kind)kind, {bits[0], bits[1], bits[2], bits[3]}, is_srgb};
    *(sv_texel_format *)format = given;
    if (sv_texel_format_is_sound(given)) return 1;
    PyErr_Format(PyExc_ValueError, "%R is no texel format", object);
    return 0;
}

static PyObject *image_format(PyObject *Py_UNUSED(extension), PyObject *argument) {
    uint32_t value;
    if (!sv_to_word(argument, &value)) return NULL;
    sv_texel_format format = sv_image_format(value);
    const uint8_t *bits = format.bits;
    if (sv_channel_count(format) == 0) Py_RETURN_NONE;
    return Py_BuildValue("i(iiii)O", format.kind, bits[0], bits[1], bits[2], bits[3], Py_False);
}

static PyObject *convert(PyObject *arguments, bool decodes) {
    sv_texel_format format;
    Py_buffer from, to;
    if (!PyArg_ParseTuple(arguments, "O&y*w*", sv_to_texel_format, &format, &from, &to))
        return NULL;
    size_t stored_size = (size_t)(decodes ? from : to).len,
           count = stored_size / sv_texel_size(format);
    size_t decoded_size = (size_t)(decodes ? to : from).len;
    bool ok = stored_size == count * sv_texel_size(format) &&
              decoded_size == (uint64_t)count * sv_texel_words(format) * 4;
    if (ok) {
        PyThreadState *thread = sv_release_gil(decoded_size);
        (decodes ? sv_decode_texels : sv_encode_texels)(format, from.buf, to.buf, count);
        sv_acquire_gil(thread);
    }
    PyBuffer_Release(&from);
    PyBuffer_Release(&to);
    if (ok) Py_RETURN_NONE;
    return PyErr_Format(PyExc_ValueError, "the buffers don't hold the same number of texels");
}

static PyObject *decode_texels(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    return convert(arguments, true);
}

static PyObject *encode_texels(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    return convert(arguments, false);
}

static PyObject *round_texel(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    sv_texel_format format;
    uint32_t words[4];
    if (!PyArg_ParseTuple(arguments, "O&(IIII)", sv_to_texel_format, &format, words, words + 1,
                          words + 2, words + 3))
        return NULL;
    sv_round_texel(format, words);
    return Py_BuildValue("IIII", words[0], words[1], words[2], words[3]);
}

static PyMethodDef functions[] = {
    {"image_format", image_format, METH_O, NULL},
    {"decode_texels", decode_texels, METH_VARARGS, NULL},
    {"encode_texels", encode_texels, METH_VARARGS, NULL},
    {"round_texel", round_texel, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static const sv_constant KINDS[] = {
    {"FLOAT", SV_TEXEL_FLOAT}, {"UNORM", SV_TEXEL_UNORM}, {"SNORM", SV_TEXEL_SNORM},
    {"UINT", SV_TEXEL_UINT},   {"SINT", SV_TEXEL_SINT},
};

bool sv_add_formats(PyObject *extension) {
    return PyModule_AddFunctions(extension, functions) == 0 &&
           sv_add_constants(extension, "TEXEL_KINDS", KINDS, SV_COUNT(KINDS));
}
