/* The only C that touches Python: unpacks arguments, releases the GIL and calls a kernel. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernels.h"

static PyObject *results(Status status, Call *call, int outputs) {
    if (status == NO_MEMORY) return PyErr_NoMemory();
    if (status == BAD_DATA) return PyErr_Format(PyExc_IndexError, "an offset or id is out of range");
    if (status == DECLINED) Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(outputs);
    for (int i = 0; tuple && i < outputs; i++) {
        PyObject *bytes = PyBytes_FromStringAndSize((char *)call->output[i].data, call->output[i].size);
        if (bytes) PyTuple_SET_ITEM(tuple, i, bytes);
        else Py_CLEAR(tuple);
    }
    return tuple;
}

/* The buffers of a list, of which the first `count` are held. */
typedef struct { Py_buffer *views; Buffer *buffers; Py_ssize_t count; } BufferList;

/* False, with an exception set, if it fails. The list must be released either way. */
static int hold_list(PyObject *sequence, BufferList *list) {
    *list = (BufferList){0};
    PyObject *items = PySequence_Tuple(sequence);
    if (!items) return 0;
    Py_ssize_t size = PyTuple_GET_SIZE(items);
    list->views = PyMem_New(Py_buffer, size);
    list->buffers = PyMem_New(Buffer, size);
    if (!list->views || !list->buffers) PyErr_NoMemory();
    else for (; list->count < size; list->count++) {
        Py_buffer *view = list->views + list->count;
        if (PyObject_GetBuffer(PyTuple_GET_ITEM(items, list->count), view, PyBUF_SIMPLE) < 0) break;
        list->buffers[list->count] = (Buffer){view->buf, view->len};
    }
    Py_DECREF(items);
    return !PyErr_Occurred();
}

static void release_list(BufferList *list) {
    for (Py_ssize_t i = 0; i < list->count; i++) PyBuffer_Release(list->views + i);
    PyMem_Free(list->views);
    PyMem_Free(list->buffers);
}

static PyObject *run(Status (*kernel)(Call *), const char *kinds, int outputs, PyObject *const *args, Py_ssize_t n) {
    if (n != (Py_ssize_t)strlen(kinds)) return PyErr_Format(PyExc_TypeError, "expected arguments %s", kinds);
    Call call = {0};
    Py_buffer views[10];
    BufferList lists[10];
    int buffers = 0, numbers = 0, held_views = 0, held_lists = 0;
    PyObject *result = NULL;
    Status status;
    for (Py_ssize_t i = 0; i < n; i++) {
        if (kinds[i] == 'i') {
            call.number[numbers++] = PyLong_AsLongLong(args[i]);
            if (PyErr_Occurred()) goto finish;
        } else if (kinds[i] == 'm') {
            BufferList *list = &lists[held_lists++];
            if (!hold_list(args[i], list)) goto finish;
            call.buffer[buffers++] = (Buffer){list->buffers, list->count * sizeof(Buffer)};
        } else {
            int access = kinds[i] == 'w' ? PyBUF_WRITABLE : PyBUF_SIMPLE;
            if (PyObject_GetBuffer(args[i], &views[held_views], access) < 0) goto finish;
            call.buffer[buffers++] = (Buffer){views[held_views].buf, views[held_views].len};
            held_views++;
        }
    }
    Py_BEGIN_ALLOW_THREADS
    status = kernel(&call);
    Py_END_ALLOW_THREADS
    result = results(status, &call, outputs);
finish:
    for (int i = 0; i < held_views; i++) PyBuffer_Release(&views[i]);
    for (int i = 0; i < held_lists; i++) release_list(&lists[i]);
    for (int i = 0; i < outputs; i++) free(call.output[i].data);
    return result;
}

#define WRAP(name, kinds, outputs)                                                      \
    static PyObject *py_##name(PyObject *self, PyObject *const *args, Py_ssize_t n) {   \
        return run(kernel_##name, kinds, outputs, args, n);                             \
    }
KERNELS(WRAP)

static PyObject *py_seek_term(PyObject *self, PyObject *const *args, Py_ssize_t n) {
    if (n != 2 || !PyBytes_Check(args[1])) return PyErr_Format(PyExc_TypeError, "expected a buffer and bytes");
    Py_buffer view;
    if (PyObject_GetBuffer(args[0], &view, PyBUF_SIMPLE) < 0) return NULL;
    Buffer data = {view.buf, view.len};
    i64 result;
    Status status = seek_term(&data, (const u8 *)PyBytes_AS_STRING(args[1]), PyBytes_GET_SIZE(args[1]), &result);
    PyBuffer_Release(&view);
    return status == DONE ? PyLong_FromLongLong(result) : results(status, NULL, 0);
}

#define METHOD(name, kinds, outputs) {#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL},
static PyMethodDef methods[] = {
    KERNELS(METHOD)
    METHOD(seek_term, "rr", 0)
    {NULL, NULL, 0, NULL},
};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&module); }
