"""Types as linked objects that print as GLSL spells them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._spirv import Id, float_value, opcodes_of
from .._spirv import scalar_size as _core_scalar_size
from .._support.escaping import label, printable
from .._support.public import public
from .._support.records import record
from ..enums import Dim, Op

ARRAYS, VECTORS, POINTERS = opcodes_of("array"), opcodes_of("vector"), opcodes_of("pointer")
# On Python 3.11, looking a member up in its class is slow enough to show in a profile.
STRUCT, MATRIX, FLOAT = Op.OpTypeStruct, Op.OpTypeMatrix, Op.OpTypeFloat
_ARRAY, _FUNCTION, _BOOL = Op.OpTypeArray, Op.OpTypeFunction, Op.OpTypeBool

_SPELT_POINTERS = 16
_ENCODED_FLOATS = {0: "bfloat16_t", 4214: "floate4m3_t", 4215: "floate5m2_t"}
_PREFIXES = {"float": "", "double": "d", "int": "i", "uint": "u", "bool": "b", "bfloat16_t": "bf16"}
_SUBPASS = Dim.SubpassData
_DIMS: dict[int, str] = {Dim.Dim1D: "1D", Dim.Dim2D: "2D", Dim.Dim3D: "3D", Dim.Rect: "2DRect"}


@public
class ImageInfo(NamedTuple):
    """The operands of an image type. `depth` and `sampled` are 0, 1 or 2, as in SPIR-V."""

    dim: int
    depth: int
    arrayed: bool
    multisampled: bool
    sampled: int
    format: int


@public
@record
class Type:
    """A type. It prints like `vec4`, `mat4x3`, `Light[8]` or `Node*`.

    `element` is a vector's component, a matrix's column, an array's element, a pointer's target,
    an image's sampled type, a sampled image's image or a function's result. `count` is the number
    of components, columns or elements: None if only known at run time. `members` are a struct's
    members or a function's parameters. What doesn't apply is None or empty.

    Two types are equal if their structure is, whatever their ids, names and modules.
    """

    __slots__ = (  # noqa: RUF023
        "id", "opcode", "name", "element", "count", "members", "member_names", "width", "signed",
        "storage_class", "image", "_detail", "_text",
    )  # fmt: skip
    id: Id
    opcode: int
    name: str | None
    element: Type | None
    count: int | None
    members: tuple[Type, ...]
    member_names: tuple[str, ...]
    width: int | None
    signed: bool | None
    storage_class: int | None
    image: ImageInfo | None
    _detail: Any  # a float's encoding, or an OpTypeOpaque's name
    _text: str | None

    def __str__(self) -> str:
        text = self._text
        if text is None:
            text = self._text = _SPELLERS.get(self.opcode, _opaque)(self)
        return text

    def __repr__(self) -> str:
        return printable(str(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Type):
            return NotImplemented
        pending, seen = [(self, other)], set()
        while pending:
            a, b = pending.pop()
            if a is b or (id(a), id(b)) in seen:  # pointers can lead back
                continue
            seen.add((id(a), id(b)))
            if a._outline() != b._outline():
                return False
            pending += zip(a.members, b.members, strict=True)
            if a.element and b.element:
                pending.append((a.element, b.element))
        return True

    def __hash__(self) -> int:
        return hash(self._outline())

    def _outline(self) -> tuple[object, ...]:
        """All of its structure but the types that it refers to."""
        shape = self.opcode, self.count, self.width, self.signed, self.storage_class, self.image
        return *shape, self._detail, len(self.members), self.element is None


def without_arrays(type: Type) -> Type:
    while type.opcode in ARRAYS and type.element:
        type = type.element
    return type


def scalar_of(type: Type) -> Type:
    """The component type of a vector or a matrix, or the type itself."""
    while (type.opcode in VECTORS or type.opcode == MATRIX) and type.element:
        type = type.element
    return type


def scalar_size(type: Type) -> int:
    """Zero for an opaque type, whose size only a driver knows."""
    scalar = scalar_of(type)
    return _core_scalar_size(scalar.opcode, scalar.width or 0)


def float_from_bits(type: Type, bits: int) -> float:
    encoding = () if type._detail is None else (type._detail,)
    return float_value(bits, type.width or 0, *encoding)


def _integer(type: Type) -> str:
    return ("int" if type.signed else "uint") + ("" if type.width == 32 else f"{type.width}_t")


def _float(type: Type) -> str:
    if type._detail is not None:
        return _ENCODED_FLOATS.get(type._detail, f"{label(type._detail).lower()}_t")
    return "float" if type.width == 32 else "double" if type.width == 64 else f"float{type.width}_t"


def _prefix(scalar: Type | None) -> str:
    """What comes before `vec` or `mat`."""
    if scalar is None or (scalar.width is None and scalar.opcode != _BOOL):
        return "ptr_" if scalar and scalar.opcode in POINTERS else "unknown_"
    text = scalar._text or str(scalar)
    if text in _PREFIXES:
        return _PREFIXES[text]
    return f"{text[:1]}{scalar.width}" if text.endswith(f"{scalar.width}_t") else f"{text[:-2]}_"


def _vector(type: Type) -> str:
    return f"{_prefix(type.element)}vec{type.count}"


def _matrix(type: Type) -> str:
    column = type.element or type
    rows = "" if column.count == type.count else f"x{column.count}"
    return f"{_prefix(column.element)}mat{type.count}{rows}"


def _struct(type: Type) -> str:
    return type.name or f"struct_{type.id}"


def _derived(type: Type) -> str:
    """Arrays and pointers, and what they lead to."""
    suffix = lengths = ""
    pointers = 0
    while pointers < _SPELT_POINTERS:
        if type.opcode in ARRAYS:
            length = "?" if type.opcode == _ARRAY else ""
            lengths += f"[{length if type.count is None else type.count}]"
        elif type.opcode in POINTERS:
            suffix, lengths, pointers = f"*{lengths}{suffix}", "", pointers + 1
        else:
            return ("function" if type.opcode == _FUNCTION else str(type)) + lengths + suffix
        if type.element is None:
            return f"void{suffix}"
        type = type.element
    return "...*"  # pointers can lead on and on, or back to themselves


def _function(type: Type) -> str:
    result, *parameters = map(_derived, (type.element or type, *type.members))
    return f"{result}({', '.join(parameters)})"


def _image(image: Type, word: str = "") -> str:
    if image.image is None or image.element is None:
        return word
    dim, depth, arrayed, multisampled, sampled, _ = image.image
    prefix = "" if image.element.width is None else _prefix(image.element)
    if dim == _SUBPASS:
        return f"{prefix}subpassInput{'MS' * multisampled}"
    shape = (_DIMS.get(dim) or label(dim)) + "MS" * multisampled + "Array" * arrayed
    shadow = "Shadow" * (depth == 1 and word == "sampler")
    return f"{prefix}{word or ('texture' if sampled == 1 else 'image')}{shape}{shadow}"


def _container(type: Type) -> str:
    """Only numbers can be in one. Anything else could lead back to it."""
    element = type.element or type
    is_plain = element.width is not None or element.opcode in VECTORS or element.opcode == _BOOL
    return f"{_opaque(type)}<{element if is_plain else '...'}>"


def _opaque(type: Type) -> str:
    name = label(type.opcode).removeprefix("OpType")
    return name[:1].lower() + name[1:]


_SPELLERS: dict[int, Callable[[Type], str]] = {
    Op.OpNop: lambda _: "unknown",
    Op.OpTypeInt: _integer,
    FLOAT: _float,
    MATRIX: _matrix,
    STRUCT: _struct,
    _FUNCTION: _function,
    Op.OpTypeImage: _image,
    Op.OpTypeSampledImage: lambda type: _image(type.element or type, "sampler"),
    Op.OpTypeOpaque: lambda type: type._detail,
    Op.OpTypeCooperativeMatrixKHR: _container,
    Op.OpTypeCooperativeMatrixNV: _container,
    Op.OpTypeTensorARM: _container,
    **dict.fromkeys(VECTORS, _vector),
    **dict.fromkeys(ARRAYS | POINTERS, _derived),
}
