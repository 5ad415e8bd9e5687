"""AmberScript's BUFFER, IMAGE, STRUCT and SAMPLER."""

from __future__ import annotations

import re
from pathlib import Path

import numpy

from .._execute.images import COMPARISONS, Sampler
from .._support import files
from .._vulkan.block_rules import Alignment
from .elements import MAX_NUMBERS, Element, array_of, stored_as, struct_of, texel_element, vector
from .script import Script, Storage
from .texels import Format, format_named
from .tokens import Lines, Number, ScriptError, Statement, at_line, lacking

_SCALARS = {
    "int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8", "uint8": "u1", "uint16": "u2",
    "uint32": "u4", "uint64": "u8", "float16": "f2", "float": "f4", "double": "f8",
}  # fmt: skip
_SHAPED = re.compile(r"(?:vec|mat(?P<columns>[234])x)(?P<rows>[234])<(?P<scalar>\w+)>")
_ARRAY = re.compile(r"(.+)\[([0-9]{0,9})\]")
_RULES = {"STD430": Alignment.BASE, "STD140": Alignment.EXTENDED}
_ADDRESS_MODES = "repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border"
_BORDERS = {
    f"{kind}_{name}": color
    for kind in ("float", "int")
    for name, color in (
        ("transparent_black", (0, 0, 0, 0)),
        ("opaque_black", (0, 0, 0, 1)),
        ("opaque_white", (1, 1, 1, 1)),
    )
}
_MAX_LEVELS = 32


def read_format(words: Statement) -> Format:
    if (format := format_named(words.next)) is None:
        if "_BLOCK" in words.next or words.next.startswith("E5B9"):
            raise lacking(f"the format {words.next[:60]}")
        raise words.unexpected("a format, such as R8G8B8A8_UNORM")
    words.word("a format")
    return format


def read_beside(script: Script, name: str) -> tuple[str, bytes]:
    """The path and the bytes of a file that a script names."""
    path = str(Path(script.file).parent / name)
    try:
        return path, files.read_regular_file(path)
    except (OSError, ValueError) as error:
        raise ScriptError(f"can't read {name!r}: {getattr(error, 'strerror', error)}") from None


class DataReader:
    def __init__(self, script: Script, lines: Lines) -> None:
        self.script, self.lines = script, lines
        self.buffers: dict[str, Storage] = {}
        self.samplers: dict[str, Sampler] = {}
        self.structs: dict[str, dict[Alignment, Element]] = {}

    def _element(
        self, name: str, rule: Alignment, array_stride: int = 0, matrix_stride: int = 0
    ) -> Element:
        array = _ARRAY.fullmatch(name)
        name = array[1] if array else name
        if name in self.structs:
            element = self.structs[name][rule]
        elif name in _SCALARS:
            element = vector(_SCALARS[name], 1)
        elif (shaped := _SHAPED.fullmatch(name)) and shaped["scalar"] in _SCALARS:
            element = vector(_SCALARS[shaped["scalar"]], int(shaped["rows"]))
            if shaped["columns"]:
                element = array_of(element, int(shaped["columns"]), rule, matrix_stride)
        elif format := format_named(name):
            element = texel_element(format)
        else:
            raise ScriptError(f"there is no type {name[:60]!r}")
        if array and array[2] and not int(array[2]):
            raise ScriptError("an array needs at least one element")
        return array_of(element, int(array[2] or 1), rule, array_stride) if array else element

    def struct(self, words: Statement) -> None:
        name = words.new_name(self.structs, "struct")
        stride = words.integer(1) if words.accept("STRIDE") else 0
        members: dict[Alignment, list[tuple[Element, int | None]]] = {
            rule: [] for rule in _RULES.values()
        }
        numbers = 0
        for member in self.lines.block(words):
            type, options = member.word("a type"), {}
            member.word("the member's name")
            while member.next:
                option = member.choice("OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE")
                options[option] = member.integer()
            strides = options.get("ARRAY_STRIDE", 0), options.get("MATRIX_STRIDE", 0)
            for rule, found in members.items():
                with at_line(member.line):
                    found.append((self._element(type, rule, *strides), options.get("OFFSET")))
            if (numbers := numbers + len(found[-1][0].fields)) > MAX_NUMBERS:
                break  # struct_of refuses it
        if not numbers:
            raise words.error("a struct needs a member")
        self.structs[name] = {
            rule: struct_of(found, rule, stride) for rule, found in members.items()
        }

    def buffer(self, words: Statement) -> None:
        name = words.new_name(self.buffers, "buffer")
        if words.choice("DATA_TYPE", "FORMAT") == "FORMAT":
            storage = self.buffers[name] = Storage(name, texel_element(read_format(words)))
            while words.next:
                match words.choice("MIP_LEVELS", "SAMPLES", "FILE"):
                    case "MIP_LEVELS":
                        storage.levels += (bytearray() for _ in range(_more_levels(words)))
                    case "SAMPLES":
                        _require_one_sample(words)
                    case _:
                        self._load(storage, words)
            if storage.extent:
                self.script.shape(storage, storage.extent)
            return
        type = words.word("a type")
        rule = _RULES[words.accept(*_RULES) or "STD430"]
        storage = self.buffers[name] = Storage(name, self._element(type, rule))
        match words.choice("DATA", "SIZE", "WIDTH"):
            case "DATA":
                self._set(storage, self._data(words))
            case "SIZE":
                self.script.resize(storage, words.integer() * storage.element.size)
                self._initialize(storage, words)
            case _:
                width = words.integer(1)
                self.script.shape(storage, (1, words.integer_after("HEIGHT", 1), width))
                if words.next:
                    self._initialize(storage, words)

    def image(self, words: Statement) -> None:
        name = words.new_name(self.buffers, "buffer")
        element, levels, axes, sides = None, 1, 1, {}
        options = "FORMAT DATA_TYPE MIP_LEVELS SAMPLES WIDTH HEIGHT DEPTH DIM_1D DIM_2D DIM_3D"
        while words.next not in ("", "DATA", "FILL", "SERIES_FROM", "FILE"):
            match option := words.choice(*options.split()):
                case "FORMAT":
                    element = texel_element(read_format(words))
                case "DATA_TYPE":
                    element = self._element(words.word("a type"), Alignment.BASE)
                case "MIP_LEVELS":
                    levels = 1 + _more_levels(words)
                case "SAMPLES":
                    _require_one_sample(words)
                case "WIDTH" | "HEIGHT" | "DEPTH":
                    sides[option] = words.integer(1)
                case _:
                    axes = int(option[4])
        missing = [side for side in ("WIDTH", "HEIGHT", "DEPTH")[:axes] if side not in sides]
        if element is None or missing:
            raise words.error(f"the image needs a {missing[0] if missing else 'FORMAT'}")
        storage = self.buffers[name] = Storage(name, element, [bytearray() for _ in range(levels)])
        self.script.shape(storage, (sides.get("DEPTH", 1), sides.get("HEIGHT", 1), sides["WIDTH"]))
        if words.next:
            self._initialize(storage, words)

    def _data(self, words: Statement) -> list[Number]:
        return [statement.number() for statement in self.lines.words(words)]

    def _set(self, storage: Storage, numbers: list[Number]) -> None:
        size = storage.element.padded_extent(len(numbers))
        self._fit(storage, size)
        storage.element.write(storage.data, 0, numbers)

    def _fit(self, storage: Storage, size: int) -> None:
        """Data decides the size of a buffer, but must fill an image."""
        if storage.extent and size != len(storage.data):
            have = size // storage.element.size
            raise ScriptError(f"the image has {storage.count:,} texels, but its data {have:,}")
        self.script.resize(storage, size)

    def _initialize(self, storage: Storage, words: Statement) -> None:
        element = storage.element
        count = storage.count * len(element.fields)
        match words.choice("FILL", "SERIES_FROM", "DATA", "FILE"):
            case "FILL":
                value = words.number()
                for _, view in element.columns(storage.data, 0, count):
                    view[...] = stored_as([value], view.dtype)
            case "SERIES_FROM":
                first, _, step = words.number(), words.choice("INC_BY"), words.number()
                if len(element.fields) > 1:
                    raise words.error("SERIES_FROM needs a buffer of scalars")
                for _, view in element.columns(storage.data, 0, count):
                    wide = numpy.dtype("f8") if view.dtype.kind == "f" else view.dtype
                    terms = stored_as([first, step], wide).repeat([1, count - 1])
                    view[...] = stored_as(terms.cumsum(out=terms), view.dtype)
            case "DATA":
                self._set(storage, self._data(words))
            case _:
                self._load(storage, words)

    def _load(self, storage: Storage, words: Statement) -> None:
        kind = words.accept("TEXT", "BINARY", "PNG") or "PNG"
        path, data = read_beside(self.script, words.word("a file's name"))
        if kind == "TEXT":
            try:
                numbers = [n for line in Lines(files.decode(data)) for n in line.numbers()]
            except ScriptError as error:
                raise words.error(f"{path}:{error.line}: {error}") from None
            return self._set(storage, numbers)
        if kind == "PNG":
            data = self._picture(storage, path)
        self._fit(storage, len(data) + -len(data) % storage.element.size)
        storage.data[: len(data)] = data
        return None

    def _picture(self, storage: Storage, path: str) -> bytes:
        try:
            from PIL import Image
        except ImportError:
            raise lacking("without the package Pillow, FILE PNG") from None
        if storage.element.size != 4:
            raise ScriptError("a PNG file needs a format of four bytes, such as R8G8B8A8_UNORM")
        try:
            with Image.open(path, formats=["PNG"]) as picture:
                self.script.shape(storage, (1, picture.height, picture.width))
                return picture.convert("RGBA").tobytes()
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise ScriptError(f"can't read {path!r}: {error}") from None

    def sampler(self, words: Statement) -> None:
        name = words.new_name(self.samplers, "sampler")
        filters = {"MAG_FILTER": "nearest", "MIN_FILTER": "nearest"}
        modes = {f"ADDRESS_MODE_{axis}": "repeat" for axis in "UVW"}
        lods = {"MIN_LOD": 0.0, "MAX_LOD": 1.0}
        border, comparison = (0, 0, 0, 0), "never"
        others = "BORDER_COLOR", "COMPARE", "COMPARE_OP", "NORMALIZED_COORDS", "UNNORMALIZED_COORDS"
        while words.next:
            option = words.choice(*filters, *modes, *lods, *others)
            if option in filters:
                filters[option] = words.choice("nearest", "linear")
            elif option in modes:
                mirrors_once = words.accept("mirror_clamp_to_edge", "mirrored_clamp_to_edge")
                modes[option] = (
                    "mirror_clamp_to_edge" if mirrors_once else words.choice(*_ADDRESS_MODES)
                )
            elif option in lods:
                lods[option] = words.number()
            elif option == "BORDER_COLOR":
                border = _BORDERS[words.choice(*_BORDERS)]
            elif option == "COMPARE":
                words.switch()  # the shader's instructions must say the same
            elif option == "COMPARE_OP":
                comparison = words.choice(*COMPARISONS)
            elif option == "UNNORMALIZED_COORDS":
                raise lacking(option)
        if not lods["MIN_LOD"] <= lods["MAX_LOD"]:
            raise words.error("MIN_LOD must not be above MAX_LOD")
        self.samplers[name] = Sampler(
            filters["MAG_FILTER"],
            tuple(modes.values()),
            border,
            comparison,
            filters["MIN_FILTER"],
            mipmap="nearest",
            min_lod=lods["MIN_LOD"],
            max_lod=lods["MAX_LOD"],
        )


def _more_levels(words: Statement) -> int:
    return words.integer(1, _MAX_LEVELS) - 1


def _require_one_sample(words: Statement) -> None:
    if (samples := words.integer(1)) > 1:
        raise lacking(f"multisampling (SAMPLES {samples})")
