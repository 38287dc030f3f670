/* The only C that touches Python: unpacks arguments, releases the GIL and calls a kernel. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "kernels.h"

/* `format` is in the notation of Python's struct module. */
static ElementKind element_kind(const char *format) {
    if (!format) return UNSIGNED; /* plain bytes */
    const char *native_orders = PY_LITTLE_ENDIAN ? "@=<" : "@=>!";
    if (*format && strchr(native_orders, *format)) format++;
    if (*format == 'T') return RECORD;
    if (strlen(format) != 1) return UNUSABLE;
    if (strchr("bhilqn", *format)) return SIGNED;
    if (strchr("BHILQNc?", *format)) return UNSIGNED;
    if (strchr("fd", *format)) return FLOATING;
    return UNUSABLE;
}

/* Fills `view`, which the caller releases, and `buffer`. False, with an exception set, if `object` will not serve. */
static int open_buffer(PyObject *object, int writable, Py_buffer *view, Buffer *buffer) {
    int request = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (writable ? PyBUF_WRITABLE : 0);
    if (PyObject_GetBuffer(object, view, request) < 0) return 0;
    *buffer = (Buffer){view->buf, view->len, view->itemsize, element_kind(view->format)};
    return 1;
}

static PyObject *results(const char *name, Status status, Call *call, int outputs) {
    if (status == WRONG_TYPE)
        return PyErr_Format(PyExc_TypeError, "%s was given an array of the wrong type, or a misaligned one", name);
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
        PyObject *item = PyTuple_GET_ITEM(items, list->count);
        if (!open_buffer(item, 0, list->views + list->count, list->buffers + list->count)) break;
    }
    Py_DECREF(items);
    return !PyErr_Occurred();
}

static void release_list(BufferList *list) {
    for (Py_ssize_t i = 0; i < list->count; i++) PyBuffer_Release(list->views + i);
    PyMem_Free(list->views);
    PyMem_Free(list->buffers);
}

static PyObject *run(const char *name, Status (*kernel)(Call *), const char *kinds, int outputs, PyObject *const *args,
                     Py_ssize_t n) {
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
            call.buffer[buffers++] = (Buffer){list->buffers, list->count * sizeof(Buffer), sizeof(Buffer), RECORD};
        } else {
            if (!open_buffer(args[i], kinds[i] == 'w', &views[held_views], &call.buffer[buffers++])) goto finish;
            held_views++;
        }
    }
    Py_BEGIN_ALLOW_THREADS
    status = kernel(&call);
    Py_END_ALLOW_THREADS
    result = results(name, status, &call, outputs);
finish:
    for (int i = 0; i < held_views; i++) PyBuffer_Release(&views[i]);
    for (int i = 0; i < held_lists; i++) release_list(&lists[i]);
    for (int i = 0; i < outputs; i++) free(call.output[i].data);
    return result;
}

#define WRAP(name, kinds, outputs)                                                      \
    static PyObject *py_##name(PyObject *self, PyObject *const *args, Py_ssize_t n) {   \
        return run(#name, kernel_##name, kinds, outputs, args, n);                      \
    }
KERNELS(WRAP)

static PyObject *py_seek_term(PyObject *self, PyObject *const *args, Py_ssize_t n) {
    if (n != 2 || !PyBytes_Check(args[1])) return PyErr_Format(PyExc_TypeError, "expected a buffer and bytes");
    Py_buffer view;
    Buffer data;
    if (!open_buffer(args[0], 0, &view, &data)) return NULL;
    i64 result;
    Status status = WRONG_TYPE;
    if (HOLDS(&data, u8))
        status = seek_term(&data, (const u8 *)PyBytes_AS_STRING(args[1]), PyBytes_GET_SIZE(args[1]), &result);
    PyBuffer_Release(&view);
    return status == DONE ? PyLong_FromLongLong(result) : results("seek_term", status, NULL, 0);
}

#define METHOD(name, kinds, outputs) {#name, (PyCFunction)(void (*)(void))py_##name, METH_FASTCALL, NULL},
static PyMethodDef methods[] = {
    KERNELS(METHOD)
    METHOD(seek_term, "rr", 0)
    {NULL, NULL, 0, NULL},
};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&module); }
