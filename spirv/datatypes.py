"""Types as linked objects that print as GLSL spells them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ._spirv import Error, Id, Source
from .constants import Evaluator, NotComputable, with_continuations
from .definitions import MAX_TYPE_DEPTH, NO_NOTES, error_about, has_unknown_opcodes, literal
from .enums import Decoration, Dim, Op
from .instruction import Instruction
from .showing import label, printable

ARRAYS = frozenset({Op.OpTypeArray, Op.OpTypeRuntimeArray, Op.OpTypeNodePayloadArrayAMDX})
VECTORS = frozenset({Op.OpTypeVector, Op.OpTypeVectorIdEXT})
POINTERS = frozenset({Op.OpTypePointer, Op.OpTypeUntypedPointerKHR})
# On Python 3.11, looking a member up in its class is slow enough to show in a profile.
STRUCT, MATRIX, FLOAT = Op.OpTypeStruct, Op.OpTypeMatrix, Op.OpTypeFloat
_VECTOR, _ARRAY, _FUNCTION = Op.OpTypeVector, Op.OpTypeArray, Op.OpTypeFunction
_ARRAY_STRIDE = Decoration.ArrayStride

_SPELT_POINTERS = 16
_ENCODED_FLOATS = {0: "bfloat16_t", 4214: "floate4m3_t", 4215: "floate5m2_t"}
_PREFIXES = {"float": "", "double": "d", "int": "i", "uint": "u", "bool": "b", "bfloat16_t": "bf16"}
_DIMS = {Dim.Dim1D: "1D", Dim.Dim2D: "2D", Dim.Dim3D: "3D", Dim.Rect: "2DRect"}


class ImageInfo(NamedTuple):
    """The operands of an image type. `depth` and `sampled` are 0, 1 or 2, as in SPIR-V."""

    dim: int
    depth: int
    arrayed: bool
    multisampled: bool
    sampled: int
    format: int


class Type:
    """A type. It prints like `vec4`, `mat4x3`, `Light[8]` or `Node*`.

    `element` is a vector's component, a matrix's column, an array's element, a pointer's target,
    an image's sampled type, a sampled image's image or a function's result. `count` is the number
    of components, columns or elements: None if only known at run time. `members` are a struct's
    members or a function's parameters. What doesn't apply is None or empty.
    """

    id: Id
    opcode: int
    name: str | None = None
    element: Type | None = None
    count: int | None = None
    members: tuple[Type, ...] = ()
    member_names: tuple[str, ...] = ()
    width: int | None = None
    signed: bool | None = None
    storage_class: int | None = None
    image: ImageInfo | None = None

    _text = ""
    _depth = 0
    _member_total = 0  # in its expanded layout
    _stride: int | None = None
    _size = 0  # of a number or a vector of numbers, in bytes
    _notes: Mapping[int | None, dict[Any, Any]] = {}

    def __str__(self) -> str:
        if not self._text:
            self._text = _spell(self)
        return self._text

    def __repr__(self) -> str:
        return printable(str(self))

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, Type) and (self.id, self.opcode) == (other.id, other.opcode)
        return same and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(self.id)


def without_arrays(type: Type) -> Type:
    while type.opcode in ARRAYS and type.element:
        type = type.element
    return type


def _spell(type: Type, top: bool = True) -> str:
    """Spells an array, a pointer or a function. Other types have their text from the start."""
    if type.opcode == _FUNCTION and top:
        result, *parameters = (
            _spell(part, False) for part in (type.element or type, *type.members)
        )
        return f"{result}({', '.join(parameters)})"
    suffix = lengths = ""
    pointers = 0
    while pointers < _SPELT_POINTERS:
        if type.opcode in ARRAYS:
            length = "?" if type.opcode == _ARRAY else ""
            lengths += f"[{length if type.count is None else type.count}]"
        elif type.opcode in POINTERS:
            suffix, lengths, pointers = f"*{lengths}{suffix}", "", pointers + 1
        else:
            return ("function" if type.opcode == _FUNCTION else type._text) + lengths + suffix
        if type.element is None:
            return f"void{suffix}"
        type = type.element
    return "...*"  # pointers can lead on and on, or back to themselves


def _prefix(scalar: Type) -> str:
    """What comes before `vec` or `mat`."""
    text = scalar._text
    if text in _PREFIXES:
        return _PREFIXES[text]
    return f"{text[:1]}{scalar.width}" if text.endswith(f"{scalar.width}_t") else f"{text[:-2]}_"


def _image_text(image: Type, word: str) -> str:
    if image.image is None or image.element is None:
        return word
    dim, depth, arrayed, multisampled, sampled, _ = image.image
    prefix = "" if image.element.width is None else _prefix(image.element)
    if dim == Dim.SubpassData:
        return f"{prefix}subpassInput{'MS' * multisampled}"
    shape = _DIMS.get(dim, label(dim)) + "MS" * multisampled + "Array" * arrayed  # type: ignore[call-overload]
    shadow = "Shadow" * (depth == 1 and word == "sampler")
    return f"{prefix}{word or ('texture' if sampled == 1 else 'image')}{shape}{shadow}"


class TypeTable:
    """Makes each of a module's types once."""

    def __init__(self, source: Source, specialization: Mapping[int, float]) -> None:
        self.source = source
        self.constants = Evaluator(source, specialization)
        self.types: dict[int, Type] = {}
        self.may_hide_types: bool | None = None

    def type_of(self, id: int) -> Type:
        instruction = self.source.definition(id)
        if instruction is None:
            raise Error(f"%{id} is not defined")
        return self.get(instruction.type_id or id, id)

    def get(self, id: int, user: int | Instruction) -> Type:
        known = self.types.get(id)
        if known is not None:
            return known
        # Others see the new types only once they are whole.
        builder = _Builder(self)
        result = builder.type(id, user, 0)
        for pointer, target in builder.pointers:
            found = self.types.get(target) or builder.made.get(target)
            pointer.element = found or builder.type(target, pointer.id, 0)
        self.types.update(builder.made)
        return result


class _Builder:
    def __init__(self, table: TypeTable) -> None:
        self.table, self.source, self.known = table, table.source, table.types
        self.made: dict[int, Type] = {}
        # Targets wait their turn, which ends cycles and keeps the recursion within the limit.
        self.pointers: list[tuple[Type, int]] = []

    def type(self, id: int, user: int | Instruction, depth: int) -> Type:
        """Makes a type that is neither known nor made."""
        instruction = self.source.definition(id)
        if instruction is None:
            return self.unknown(id, user)
        type = Type()
        type.id, type.opcode = instruction.result_id or Id(id), instruction.opcode
        fill, parts = _RECIPES.get(type.opcode, (_opaque, 0))
        if fill is _opaque and not instruction.opname.startswith("OpType"):
            raise error_about(self.source, user, f"%{id} isn't a type")
        operands = with_continuations(instruction) if parts is None else instruction.operands
        inner = []
        if parts != 0 and operands:
            if depth >= MAX_TYPE_DEPTH:
                raise self.too_deep(id)
            made, deepest = self.made, 0
            for part in operands[:parts]:
                found = self.known.get(part) or made.get(part) or self.type(part, id, depth + 1)
                inner.append(found)
                if found._depth > deepest:
                    deepest = found._depth
            if deepest >= MAX_TYPE_DEPTH:
                raise self.too_deep(id)
            type._depth = deepest + 1
        fill(self, type, inner, operands)
        self.made[id] = type
        return type

    def too_deep(self, id: int) -> Error:
        cause = f"types are limited to a depth of {MAX_TYPE_DEPTH}, and can't hold themselves"
        return error_about(self.source, id, cause)

    def unknown(self, id: int, user: int | Instruction) -> Type:
        if self.table.may_hide_types is None:
            self.table.may_hide_types = has_unknown_opcodes(self.source)
        if not self.table.may_hide_types:
            raise error_about(self.source, user, f"%{id} is not defined")
        type = self.made[id] = Type()
        type.id, type.opcode, type._text = Id(id), Op.OpNop, "unknown"
        return type

    def length(self, type: Type, id: int) -> int | None:
        try:
            value = self.table.constants.constant(id, type.id)
        except NotComputable:
            return None
        if value.__class__ is not int or not 0 <= value < 1 << 64:
            raise error_about(self.source, type.id, f"its length %{id} isn't a count")
        return int(value)

    def expect(self, type: Type, ok: bool, what: str) -> None:
        if not ok and (type.element is None or type.element.opcode != Op.OpNop):
            raise error_about(self.source, type.id, f"{type.element!r} isn't {what}")


_Operands = tuple[Any, ...]


def _integer(_: _Builder, type: Type, __: list[Type], operands: _Operands) -> None:
    type.width, type.signed, type._size = operands[0], bool(operands[1]), (operands[0] + 7) // 8
    type._text = ("int" if type.signed else "uint") + (
        "" if type.width == 32 else f"{type.width}_t"
    )


def _float(_: _Builder, type: Type, __: list[Type], operands: _Operands) -> None:
    type.width, type._size = operands[0], (operands[0] + 7) // 8
    if len(operands) > 1:
        type._text = _ENCODED_FLOATS.get(operands[1], f"{label(operands[1]).lower()}_t")
    else:
        type._text = {32: "float", 64: "double"}.get(operands[0], f"float{type.width}_t")


def _vector(builder: _Builder, type: Type, inner: list[Type], operands: _Operands) -> None:
    type.element = scalar = inner[0]
    is_scalar = scalar.width is not None or scalar.opcode == Op.OpTypeBool
    builder.expect(type, is_scalar or scalar.opcode in POINTERS, "a scalar type")
    literal_count = type.opcode == _VECTOR
    type.count = operands[1] if literal_count else builder.length(type, operands[1])
    type._size = scalar._size * (type.count or 0)
    type._text = f"{_prefix(scalar) if is_scalar else 'ptr_'}vec{type.count}"


def _matrix(builder: _Builder, type: Type, inner: list[Type], operands: _Operands) -> None:
    type.element, type.count = column, count = inner[0], operands[1]
    builder.expect(type, column.opcode in VECTORS, "a vector type")
    rows = "" if column.count == count else f"x{column.count}"
    type._text = f"{_prefix(column.element or column)}mat{count}{rows}"


def _array(builder: _Builder, type: Type, inner: list[Type], operands: _Operands) -> None:
    type.element, type._member_total = inner[0], inner[0]._member_total
    if type.opcode == _ARRAY:
        type.count = builder.length(type, operands[1])
    type._stride = literal(builder.source.notes(type.id).get(None, NO_NOTES), _ARRAY_STRIDE)


def _struct(builder: _Builder, type: Type, inner: list[Type], _: _Operands) -> None:
    type._notes = notes = builder.source.notes(type.id)
    type.name = notes.get(None, NO_NOTES).get(None)
    names, total = [], len(inner)
    for index, member in enumerate(inner):
        names.append(notes.get(index, NO_NOTES).get(None, ""))
        total += member._member_total
    type.members, type.member_names, type._member_total = tuple(inner), tuple(names), total
    type._text = type.name or f"struct_{type.id}"


def _pointer(builder: _Builder, type: Type, _: list[Type], operands: _Operands) -> None:
    type.storage_class = operands[0]
    if type.opcode == Op.OpTypePointer:
        builder.pointers.append((type, operands[1]))


def _function(_: _Builder, type: Type, inner: list[Type], __: _Operands) -> None:
    type.element, type.members = inner[0], tuple(inner[1:])


def _image(_: _Builder, type: Type, inner: list[Type], operands: _Operands) -> None:
    dim, depth, arrayed, multisampled, sampled, format = operands[1:7]
    type.element = inner[0]
    type.image = ImageInfo(dim, depth, bool(arrayed), bool(multisampled), sampled, format)
    type._text = _image_text(type, "")


def _sampled_image(builder: _Builder, type: Type, inner: list[Type], _: _Operands) -> None:
    type.element, type.image = inner[0], inner[0].image
    builder.expect(type, inner[0].opcode == Op.OpTypeImage, "an image type")
    type._text = _image_text(inner[0], "sampler")


def _container(builder: _Builder, type: Type, inner: list[Type], operands: _Operands) -> None:
    type.element = inner[0]
    _opaque(builder, type, inner, operands)
    type._text += f"<{str(inner[0])[:256]}>"


def _opaque(_: _Builder, type: Type, __: list[Type], operands: _Operands) -> None:
    name = label(type.opcode).removeprefix("OpType")
    type._text = operands[0] if type.opcode == Op.OpTypeOpaque else name[:1].lower() + name[1:]


# How to finish each type, and how many of its first operands are types (None for all).
_RECIPES: dict[int, tuple[Any, int | None]] = {
    Op.OpTypeInt: (_integer, 0),
    FLOAT: (_float, 0),
    MATRIX: (_matrix, 1),
    STRUCT: (_struct, None),
    Op.OpTypeFunction: (_function, None),
    Op.OpTypeImage: (_image, 1),
    Op.OpTypeSampledImage: (_sampled_image, 1),
    Op.OpTypeCooperativeMatrixKHR: (_container, 1),
    Op.OpTypeCooperativeMatrixNV: (_container, 1),
    Op.OpTypeTensorARM: (_container, 1),
    **dict.fromkeys(VECTORS, (_vector, 1)),
    **dict.fromkeys(ARRAYS, (_array, 1)),
    **dict.fromkeys(POINTERS, (_pointer, 0)),
}
