/* The structs are the starts of DLPack's, in its major version 1 and before. */
#include "dlpack.h"

typedef struct {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
} tensor;

typedef struct {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(void *);
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

static tensor *tensor_in(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor")) return PyCapsule_GetPointer(capsule, "dltensor");
    versioned_tensor *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (versioned != NULL && versioned->major == 1) return &versioned->tensor;
    PyErr_SetString(PyExc_BufferError, "expected a fresh capsule of DLPack 1 or before");
    return NULL;
}

PyObject *sv_dlpack_type(PyObject *Py_UNUSED(extension), PyObject *capsule) {
    const tensor *found = tensor_in(capsule);
    return found ? Py_BuildValue("iii", found->code, found->bits, found->lanes) : NULL;
}

PyObject *sv_set_dlpack_type(PyObject *Py_UNUSED(extension), PyObject *arguments) {
    PyObject *capsule;
    uint8_t code, bits;
    uint16_t lanes;
    if (!PyArg_ParseTuple(arguments, "O(BBH)", &capsule, &code, &bits, &lanes)) return NULL;
    tensor *found = tensor_in(capsule);
    if (found == NULL) return NULL;
    if (bits * lanes != found->bits * found->lanes)
        return PyErr_Format(PyExc_BufferError, "the types differ in size");
    found->code = code;
    found->bits = bits;
    found->lanes = lanes;
    Py_RETURN_NONE;
}
