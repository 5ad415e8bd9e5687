"""A Buffer on the host: slices, writes, copies and mistakes."""

import array
import copy
import ctypes
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv import Buffer

ENDS = st.none() | st.integers(-40, 40)
SLICES = st.builds(slice, ENDS, ENDS)


def unwritten(buffer):
    return ["unwritten" in repr(buffer[at : at + 1]) for at in range(len(buffer))]


@given(st.integers(0, 32), st.lists(st.tuples(SLICES, SLICES, st.integers(0, 255)), max_size=6))
def test_slices_and_writes_are_those_of_a_bytearray(size, writes):
    buffer, model, is_unwritten = Buffer(size), bytearray(size), np.ones(size, bool)
    for outer, inner, first in writes:
        part = memoryview(model)[outer][inner]
        part[:] = buffer[outer][inner] = bytes((first + n) % 256 for n in range(len(part)))
        is_unwritten[outer][inner] = False
        for view in (buffer[outer], pickle.loads(pickle.dumps(buffer[outer]))):
            assert (len(view), bytes(view)) == (len(model[outer]), model[outer])
            assert unwritten(view) == is_unwritten[outer].tolist()
    assert bytes(buffer) == model and unwritten(buffer) == is_unwritten.tolist()


@pytest.mark.parametrize(
    "data",
    [
        b"",
        bytearray(b"abc"),
        memoryview(b"abcdef")[::2],
        array.array("f", [1, 2]),
        (ctypes.c_int * 2)(1, 2),
        np.arange(6, dtype="f4").reshape(2, 3).T,
        np.arange(6, dtype="u2")[::2],
        np.zeros((0, 3)),
        np.array(7),
        np.ones(2, [("a", "u1"), ("b", "f4")]),
        Buffer(b"abc"),
    ],
)
def test_it_holds_the_bytes_of_any_array(data):
    expected = memoryview(data).tobytes()
    made, filled = Buffer(data), Buffer(np.int64(len(expected)))
    filled[:] = data
    assert bytes(made) == bytes(filled) == expected
    assert not any(unwritten(made) + unwritten(filled))


def test_it_copies_its_data_and_shows_its_memory_read_only():
    data = np.zeros(2, "u4")
    buffer = Buffer(data)
    seen = np.frombuffer(buffer[4:], "u4")
    buffer[4:] = np.array([7], "u4")
    del buffer
    assert (seen.tolist(), data.tolist()) == ([7], [0, 0])
    with pytest.raises(ValueError, match="WRITEABLE"):
        seen.flags.writeable = True


def test_a_write_may_overlap_its_source():
    buffer = Buffer(b"abcdef")
    buffer[2:] = buffer[:4]
    assert bytes(buffer) == b"ababcd"


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_stands_alone(duplicate):
    buffer = Buffer(3)
    buffer[:1] = b"a"
    other = duplicate(buffer)
    other[1:2] = b"b"
    assert (bytes(buffer), unwritten(buffer)) == (b"a\0\0", [False, True, True])
    assert (bytes(other), unwritten(other)) == (b"ab\0", [False, False, True])


def test_a_stored_pickle_opens():
    buffer = pickle.loads(b"cspirv\nBuffer\n(C\x02a\x00tRC\x02\x01\x00b.")
    assert (bytes(buffer), unwritten(buffer)) == (b"a\0", [False, True])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_writes_to_a_copy():
    buffer = Buffer(1)
    if not (child := os.fork()):
        buffer[:] = b"a"
        os._exit(0)
    os.waitpid(child, 0)
    assert (bytes(buffer), unwritten(buffer)) == (b"\0", [True])


def test_the_repr_says_where_it_is_and_what_is_unwritten():
    buffer = Buffer(4096)
    buffer[:260] = bytes(260)
    assert repr(buffer) == "<Buffer: 4,096 bytes, 3,836 unwritten>"
    assert repr(buffer[256:512]) == "<Buffer: 256 bytes at 256 of 4,096, 252 unwritten>"
    assert repr(Buffer(b"ab")) == "<Buffer: 2 bytes>"


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: Buffer(-1), spirv.Error, "can't be negative"),
        (lambda: Buffer(1 << 62), spirv.Error, "enough memory for a Buffer of 4,611,"),
        (lambda: Buffer(1 << 70), spirv.Error, "enough memory"),
        (lambda: Buffer(8.0), TypeError, "number of bytes, bytes or an array, not float"),
        (lambda: Buffer(np.float64(8)), TypeError, "not float64"),
        (lambda: Buffer([1, 2]), TypeError, "not list"),
        (lambda: Buffer(np.array([None])), spirv.Error, "not objects"),
        (lambda: Buffer(np.ma.array([1], mask=True)), spirv.Error, "masked"),
        (lambda: Buffer(8)[0], TypeError, "takes a slice"),
        (lambda: Buffer(8)[::2], spirv.Error, "the step 2"),
        (lambda: Buffer(8)[::-1], spirv.Error, "the step -1"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_a_write_that_is_refused_changes_nothing():
    buffer = Buffer(4)
    with pytest.raises(spirv.Error, match="has 2 bytes, but the data has 4"):
        buffer[2:6] = b"abcd"
    with pytest.raises(TypeError, match="takes bytes or an array, not int"):
        buffer[:] = 0
    assert bytes(buffer) == bytes(4) and all(unwritten(buffer))
