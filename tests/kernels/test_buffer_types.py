"""C reads an array only as the type that the kernel declares."""

from array import array

import numpy as np
import pytest

from vsatool import kernels

pytestmark = pytest.mark.skipif(not kernels.native, reason="the C kernels are not built")

ENTRY = np.dtype([("id", np.int32), ("weight", np.float32)])


def distances(vectors, out=None):
    out = np.zeros(2, np.int32) if out is None else out
    kernels.native.hamming(vectors, np.zeros(1, np.uint64), out, 1)
    return out.tolist()


def transpose(entries):
    out = np.zeros(2, ENTRY)
    kernels.native.transposed(np.array([0, 1, 2]), entries, np.zeros(4, np.int64), out, 0)
    return out.tolist()


@pytest.mark.parametrize("vectors", [np.array([7, 1], np.uint64), array("Q", [7, 1])])
def test_the_declared_type_is_read_whoever_made_the_array(vectors):
    assert distances(vectors) == [3, 1]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint32, np.int64, np.float64, np.complex64, ">u8", "S8", ENTRY])
def test_the_same_bytes_as_another_type_are_refused(dtype):
    with pytest.raises(TypeError, match="hamming was given an array of the wrong type"):
        distances(np.zeros(16, np.uint8).view(dtype))


def test_an_output_of_another_type_is_left_alone():
    out = np.zeros(2, np.float32)
    with pytest.raises(TypeError):
        distances(np.array([7, 1], np.uint64), out)
    assert not out.any()


def test_a_misaligned_array_is_refused_until_it_is_packed():
    shifted = np.zeros(3, np.uint64).view(np.uint8)[1:17].view(np.uint64)
    with pytest.raises(TypeError, match="misaligned"):
        distances(shifted)
    shifted[:] = 7, 1
    assert distances(kernels.packed(shifted, np.uint64)) == [3, 1]


def test_an_array_with_gaps_is_refused():
    with pytest.raises(ValueError, match="contiguous"):
        distances(np.zeros(4, np.uint64)[::2])


def test_records_must_have_the_size_of_the_struct():
    assert transpose(np.array([(1, 0.5), (0, 2.0)], ENTRY)) == [(1, 2.0), (0, 0.5)]
    for dtype in ([("id", np.int64), ("weight", np.float64)], np.uint8):
        with pytest.raises(TypeError):
            transpose(np.zeros(16, np.uint8).view(dtype))


def test_numbers_are_not_taken_for_bytes():
    numbers = np.zeros(8, np.int64)
    with pytest.raises(TypeError):
        kernels.native.seek_term(numbers, b"word")
    with pytest.raises(TypeError):
        kernels.native.unpack_terms(numbers, 0, 0)
    with pytest.raises(TypeError):
        kernels.native.decode_rows(numbers, np.array([0, 0]), np.zeros(1, np.int64), 1)


def test_each_array_of_a_list_is_checked():
    documents = np.array([4], np.int32)
    values = [np.ones(1), np.ones(1)]
    best, _ = kernels.native.best_sums([documents, documents], values, np.ones(2), 1)
    assert array("q", best).tolist() == [4]
    with pytest.raises(TypeError):
        kernels.native.best_sums([documents, documents.view(np.float32)], values, np.ones(2), 1)
