"""Arrays of ml_dtypes, and tensors that have nothing but DLPack."""

import ctypes
import sys
import types

import numpy as np
import pytest
import reference
from glsl import compute, shader

import spirv

pytestmark = pytest.mark.filterwarnings("error")

BFLOAT16 = "\n#extension GL_EXT_bfloat16 : enable\n"
UNSIGNED, FLOAT, BFLOAT = 1, 2, 4  # DLPack's codes

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def code_in(capsule):
    """The type's code follows a pointer and three integers."""
    start = pointer_in(capsule, b"dltensor")
    return ctypes.c_uint8.from_address(start + ctypes.sizeof(ctypes.c_void_p) + 12)


class Tensor:
    """It has the protocol from before versions. `code` replaces that of its array's type."""

    __module__ = "tensors.core"

    def __init__(self, array, code=None, device=1):
        self.array, self.code, self.device = array, code, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, stream=None):
        capsule = self.array.__dlpack__()
        if self.code is not None:
            code_in(capsule).value = self.code
        return capsule


def from_dlpack(source):
    capsule = source.__dlpack__()  # it owns the struct that is read
    code = code_in(capsule).value
    return Tensor(np.from_dlpack(Tensor(source, UNSIGNED if code == BFLOAT else code)), code)


class Parameter(Tensor):
    pass


class StandardTensor(Tensor):
    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=lambda source: [np.from_dlpack(source)])

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


@pytest.fixture(autouse=True)
def tensors_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensors", types.SimpleNamespace(from_dlpack=from_dlpack))


@pytest.fixture
def ml():
    return reference.package("ml_dtypes")


def doubling(kind):
    main = f"data[i] = {kind}(twice(float(data[i])));"
    functions = "float twice(float x) { return 2 * x; }"
    text = f"{BFLOAT16} layout(binding = 0) buffer D {{ {kind} data[]; }}; {functions}"
    return shader("comp", f"{text} void main() {{ uint i = gl_GlobalInvocationID.x; {main} }}")


def doubled(value, kind="float"):
    return spirv.run(doubling(kind), {"D": value}, 4)["D"]


@pytest.mark.parametrize("kind", [Tensor, Parameter])
def test_a_tensor_comes_back_as_a_new_one(kind):
    array = np.arange(4, dtype="f4").reshape(2, 2)
    result = doubled(kind(array.T))
    assert (type(result), result.code) == (Tensor, FLOAT)
    assert result.array.tolist() == [[0, 4], [2, 6]]
    assert array.tolist() == [[0, 1], [2, 3]]


def test_the_namespace_comes_first_and_numpy_last(monkeypatch):
    assert doubled(StandardTensor(np.ones(4, "f4")))[0].tolist() == [2] * 4
    monkeypatch.delitem(sys.modules, "tensors")
    assert doubled(Tensor(np.ones(4, "f4"))).tolist() == [2] * 4


def test_a_tensor_of_bfloat16():
    ones = Tensor(np.full(4, 0x3F80, "u2"), BFLOAT)
    result = doubled(ones, "bfloat16_t")
    assert (result.code, result.array.tolist()) == (BFLOAT, [0x4000] * 4)
    assert bytes(spirv.Buffer(ones)) == ones.array.tobytes()
    with pytest.warns(UserWarning, match="has no bfloat16 member"):
        doubled(ones, "float16_t")
    with pytest.raises(spirv.Error, match="'x' takes no tensor of bfloat16"):
        spirv.call(doubling("float"), "twice", ones)


def test_tensors_that_cannot_be_read():
    with pytest.raises(spirv.Error, match=r"'D'.* is on another device \(2\): move it to the CPU"):
        doubled(Tensor(np.ones(4, "f4"), device=2))
    with pytest.raises(spirv.Error, match=r"'D'.* can't be read through DLPack"):
        doubled(Tensor(np.ones(4, ">f4")))
    with pytest.warns(UserWarning, match="float64"):
        doubled(Tensor(np.ones(4)))


def test_an_argument_may_convert_itself():
    class Remote(Tensor):
        def __array__(self, dtype=None, copy=None):
            return self.array

    assert spirv.call(doubling("float"), "twice", Remote(np.ones(1), device=2)) == 2


def test_an_array_of_bfloat16(ml):
    values = np.arange(4).astype(ml.bfloat16)
    result = doubled(values, "bfloat16_t")
    assert (result.dtype, result.tolist()) == (values.dtype, [0, 2, 4, 6])
    assert doubled(values.view("u2"), "bfloat16_t").tobytes() == result.tobytes()
    assert doubled(values * 0, "uint16_t").dtype == values.dtype
    with pytest.warns(UserWarning, match="has no bfloat16 member"):
        doubled(values, "float16_t")
    with pytest.warns(UserWarning, match="has no 16-bit float member"):
        doubled(values.astype("f2"), "bfloat16_t")


def test_numbers_are_packed_and_passed_by_their_values(ml):
    module, values = doubling("float"), np.arange(4, dtype="f4")
    narrow = [values.astype(dtype) for dtype in (ml.bfloat16, ml.float8_e5m2, ml.float4_e2m1fn)]
    for given in [Tensor(values), *narrow, *map(list, narrow)]:
        assert doubled({"data": given})["data"].tolist() == [0, 2, 4, 6]
        assert spirv.call(module, "twice", given).tolist() == [0, 2, 4, 6]


def test_a_narrow_member_takes_its_type_or_bits(ml):
    values = np.arange(4).astype(ml.bfloat16)
    for given in (values, list(values), values.view("u2"), Tensor(values.view("u2"), BFLOAT)):
        result = doubled({"data": given}, "bfloat16_t")["data"]
        assert result.view(ml.bfloat16).tolist() == [0, 2, 4, 6]
    with pytest.raises(spirv.Error, match="expected the bits of bfloat16_t"):
        doubled({"data": values.astype(ml.float8_e5m2)}, "bfloat16_t")


def test_a_narrow_parameter_takes_its_type_or_bits(ml):
    function = "bfloat16_t halved(bfloat16_t x) { return bfloat16_t(float(x) / 2); }"
    module = compute("data[0] = uint(halved(bfloat16_t(1)));", BFLOAT16 + function)
    values = np.array([1, 3], ml.bfloat16)
    for given in (values, list(values), values.view("u2")):
        assert spirv.call(module, "halved", given).view(ml.bfloat16).tolist() == [0.5, 1.5]
    with pytest.raises(spirv.Error, match="takes a bfloat16_t or its bits"):
        spirv.call(module, "halved", 1.0)
