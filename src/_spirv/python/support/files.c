/* Reads many small files in one release of the GIL. Threads that each gave it up for every system
 * call would spend more time handing it over than reading. */
#include "state.h"

#define SMALL_FILE_SIZE 65536

#ifdef _WIN32
static void append_file(const char *path, sv_buffer *contents) {
    (void)path;
    (void)contents;
}
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Appends a small regular file, or nothing. */
static void append_file(const char *path, sv_buffer *contents) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= SMALL_FILE_SIZE &&
        sv_reserve(contents, (size_t)status.st_size) &&
        read(file, contents->data + contents->size, (size_t)status.st_size) == status.st_size)
        contents->size += (size_t)status.st_size;
    (void)close(file);
}
#endif

PyObject *sv_read_small_files(PyObject *Py_UNUSED(module), PyObject *paths) {
    Py_ssize_t size = 0;
    char *path = NULL;
    if (PyBytes_AsStringAndSize(paths, &path, &size) < 0) return NULL;
    sv_buffer contents = {0}, ends = {0};
    PyThreadState *thread = PyEval_SaveThread();
    for (const char *end = path + size; path <= end; path += strlen(path) + 1) {
        append_file(path, &contents);
        sv_append(&ends, &contents.size, sizeof contents.size);
    }
    PyEval_RestoreThread(thread);
    PyObject *list = ends.failed ? PyErr_NoMemory() : PyList_New(0);
    bool ok = list != NULL;
    for (size_t at = 0, start = 0; ok && at < ends.size / sizeof start; at++) {
        size_t end = ((const size_t *)(void *)ends.data)[at];
        const char *data = contents.data ? contents.data + start : "";
        ok = sv_list_add(list, PyBytes_FromStringAndSize(data, (Py_ssize_t)(end - start)));
        start = end;
    }
    sv_buffer_free(&contents);
    sv_buffer_free(&ends);
    return sv_keep_if(ok, list);
}
