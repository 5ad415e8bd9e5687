"""Tensors that speak DLPack, and arrays of ml_dtypes, without importing their packages."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any

from .._spirv import Error, dlpack_type, set_dlpack_type
from .escaping import printable

TensorType = tuple[int, int, int]  # DLPack's code, bits and lanes

_UNSIGNED = 1
_HOST_DEVICES = (1, 3)  # the CPU's memory, and what CUDA has pinned of it
_NUMPY_CODES = (0, 1, 2, 5, 6)
# The floats that NumPy lacks: the name in ml_dtypes, the FPEncoding, and DLPack's code.
_NARROW_FLOATS = (
    ("bfloat16", 0, 4),
    ("float8_e4m3fn", 4214, 10),
    ("float8_e5m2", 4215, 12),
    ("float6_e2m3fn", 4223, 15),
    ("float6_e3m2fn", 4224, 16),
    ("float4_e2m1fn", 4225, 17),
    ("float8_e8m0fnu", 4226, 14),
)
NAMES_BY_ENCODING = {encoding: name for name, encoding, _ in _NARROW_FLOATS}
_NAMES_BY_CODE = {code: name for name, _, code in _NARROW_FLOATS}


def is_numpy(value: object, kind: str = "ndarray") -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), kind, ()))


def is_tensor(value: object) -> bool:
    """NumPy's arrays speak DLPack too, and in its later releases so do its scalars."""
    return (
        hasattr(type(value), "__dlpack__")
        and not is_numpy(value)
        and not is_numpy(value, "generic")
    )


def has_ml_dtype(value: object) -> bool:
    scalar = getattr(getattr(value, "dtype", None), "type", None)
    return getattr(scalar, "__module__", None) == "ml_dtypes"


class _Retyped:
    """Exports an array's memory as another type. Without one, what NumPy lacks goes as its bits."""

    def __init__(self, source: Any, type: TensorType | None = None) -> None:
        self.source, self.type = source, type
        self.replaced: TensorType | None = None

    def __dlpack_device__(self) -> Any:
        return self.source.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.source.__dlpack__(**options)
        code, bits, lanes = found = dlpack_type(capsule)
        if self.type or code not in _NUMPY_CODES:
            if bits * lanes not in (8, 16, 32, 64):
                raise BufferError(f"its elements have {bits * lanes} bits: view them as bytes")
            set_dlpack_type(capsule, self.type or (_UNSIGNED, bits * lanes, 1))
            self.replaced = found
        return capsule


class Tensor:
    """`array` shares a tensor's memory. If NumPy lacks the type, `narrow_name` names it."""

    def __init__(self, source: Any, label: str) -> None:
        import numpy

        device = source.__dlpack_device__()[0]
        if device not in _HOST_DEVICES:
            name = getattr(device, "name", device)
            raise Error(printable(f"{label} is on another device ({name}): move it to the CPU"))
        exporter: Any = _Retyped(source)
        try:
            self.array = numpy.from_dlpack(exporter)
        except (BufferError, RuntimeError) as error:
            raise Error(printable(f"{label} can't be read through DLPack: {error}")) from error
        self._type: TensorType | None = exporter.replaced
        self._from_dlpack = _importer_of(source)
        self.narrow_name = None
        if self._type:
            code = self._type[0]
            self.narrow_name = _NAMES_BY_CODE.get(code, f"DLPack's type {code}")

    def like(self, array: Any) -> Any:
        """An array like `self.array` as a tensor like the source, if its package can make one."""
        return self._from_dlpack(_Retyped(array, self._type)) if self._from_dlpack else array


def _importer_of(tensor: Any) -> Any:
    """A subclass may be from a package without a `from_dlpack`."""
    packages = [sys.modules.get(base.__module__.partition(".")[0]) for base in type(tensor).__mro__]
    if hasattr(tensor, "__array_namespace__"):
        packages.insert(0, tensor.__array_namespace__())
    return next(
        (found.from_dlpack for found in packages if found and hasattr(found, "from_dlpack")), None
    )


def plain_numbers(value: Any, label: str, encoding: int | None = None) -> Any:
    """A foreign array as one of NumPy's types: its bits if it has `encoding`, else its numbers.

    Any other value stays as it is.
    """
    import numpy

    wanted = None if encoding is None else NAMES_BY_ENCODING.get(encoding)
    if has_ml_dtype(value):
        array = numpy.asanyarray(value)
        if array.dtype.name == wanted:
            return array.view(f"u{array.itemsize}")
        return array.astype("f4") if numpy.can_cast(array.dtype, "f4") else array
    if not is_tensor(value):
        return value
    if hasattr(value, "__array__"):
        with suppress(TypeError):  # for a type or a device that NumPy lacks
            return numpy.asarray(value)
    tensor = Tensor(value, label)
    if tensor.narrow_name not in (None, wanted):
        raise Error(printable(f"{label} takes no tensor of {tensor.narrow_name}: convert it"))
    return tensor.array
