"""Stages from one line for each variable, which is far quicker than a compiler.

A variable is `STORAGE TYPE NAME DECORATIONS`, with commas between its decorations. The code uses
it, unless its line starts with `unused`. Types are GLSL's, with an explicit layout:
`{vec2@0,float[3:16]@16,mat3:16@64}` has offsets and strides, and `mat3:16r` is row-major.
`*{...}` is a buffer reference, and the storage `Buffer` is the older form of a storage buffer.
"""

import re

from slips import with_version

import spirv

_SCALARS = {
    "half": "Float 16", "float": "Float 32", "double": "Float 64", "int": "Int 32 1",
    "byte": "Int 8 0", "short": "Int 16 0", "uint": "Int 32 0", "long": "Int 64 0", "bool": "Bool",
}  # fmt: skip
_PREFIXES = {"": "float", "h": "half", "d": "double", "i": "int", "u": "uint", "s": "short"}
_IMAGES = {
    "texture": "2D 0 0 0 1 Unknown",
    "image": "2D 0 0 0 2 R32f",
    "texels": "Buffer 0 0 0 1 Unknown",
    "storage_texels": "Buffer 0 0 0 2 R32f",
    "attachment": "SubpassData 0 0 0 2 Unknown",
}
_MODES = {
    "Fragment": "OriginUpperLeft",
    "GLCompute": "LocalSize 1 1 1",
    "TaskEXT": "LocalSize 1 1 1",
    "MeshEXT": "LocalSize 1 1 1, OutputPoints, OutputVertices 1, OutputPrimitivesEXT 1",
    "Geometry": "InputPoints, OutputPoints, OutputVertices 1, Invocations 1",
    "TessellationControl": "OutputVertices 3",
    "TessellationEvaluation": "Triangles, SpacingEqual, VertexOrderCw",
}
_IMPLIED = {
    "Float 64": "Float64", "Int 64": "Int64", "Geometry": "Geometry",
    "EntryPoint Tessellation": "Tessellation",
}  # fmt: skip


def _split(members):
    """At the commas outside braces."""
    parts = [""]
    for character in members:
        if character == "," and parts[-1].count("{") == parts[-1].count("}"):
            parts.append("")
        else:
            parts[-1] += character
    return parts


class _Sketch:
    def __init__(self):
        self.ids, self.names, self.notes, self.lines, self.code = {}, [], [], [], []
        self.struct_count = 0

    def declare(self, text, key=None):
        if (key or text) not in self.ids:
            self.ids[key or text] = f"%t{len(self.ids)}"
            self.lines.append(f"{self.ids[key or text]} = {text}")
        return self.ids[key or text]

    def number(self, value):
        return self.declare(f"OpConstant {self.type('uint')} {value}")

    def type(self, text):
        if text in self.ids:
            return self.ids[text]
        if found := re.fullmatch(r"([^*].*?)\[(\d*)(?::(\d+))?\]((?:\[[\d:]*\])*)", text):
            return self.array(text, found[1] + found[4], found[2], found[3])
        if text.startswith("{"):
            return self.struct(text)
        if found := re.fullmatch(r"(\w?)mat(\d)(?:x(\d))?(:\w+)?", text):
            column = self.type(f"{found[1]}vec{found[3] or found[2]}")
            return self.declare(f"OpTypeMatrix {column} {found[2]}")
        if found := re.fullmatch(r"(\w?)vec(\d)", text):
            return self.declare(f"OpTypeVector {self.type(_PREFIXES[found[1]])} {found[2]}")
        if text.startswith("*"):
            return self.declare(f"OpTypePointer PhysicalStorageBuffer {self.type(text[1:])}")
        if text in _IMAGES:
            return self.declare(f"OpTypeImage {self.type('float')} {_IMAGES[text]}")
        if text == "combined":
            return self.declare(f"OpTypeSampledImage {self.type('texture')}")
        return self.declare(f"OpType{_SCALARS.get(text, text)}")

    def array(self, text, element, length, stride):
        operands = f"{self.type(element)} {self.number(length) if length else ''}"
        id = self.declare(f"OpType{'Array' if length else 'RuntimeArray'} {operands}", text)
        self.notes += [f"OpDecorate {id} ArrayStride {stride}"] * bool(stride)
        return id

    def struct(self, text):
        members = [re.fullmatch(r"(.*?)(?:@(\d+))?", part) for part in _split(text[1:-1])]
        id = self.declare("OpTypeStruct " + " ".join(self.type(m[1]) for m in members), text)
        self.struct_count += 1
        self.names.append(f'OpName {id} "S{self.struct_count}"')
        for index, member in enumerate(members):
            self.names.append(f'OpMemberName {id} {index} "{"abcdefgh"[index]}"')
            notes = [f"Offset {member[2]}"] * bool(member[2])
            if matrix := re.match(r"\w?mat\w+:(\d+)(r?)", member[1]):
                notes += [f"MatrixStride {matrix[1]}", "RowMajor" if matrix[2] else "ColMajor"]
            self.notes += [f"OpMemberDecorate {id} {index} {note}" for note in notes]
        return id

    def variable(self, line):
        storage, text, name, *rest = line.removeprefix("unused ").split(maxsplit=3)
        type, block = self.type(text), "BufferBlock" if storage == "Buffer" else "Block"
        storage = "Uniform" if storage == "Buffer" else storage
        if re.match("Uniform$|StorageBuffer|PushConstant|ShaderRecord", storage):
            note = f"OpDecorate {self.type(text[: text.rindex('}') + 1])} {block}"
            self.notes += [note] * (note not in self.notes)
        pointer = self.declare(f"OpTypePointer {storage} {type}")
        self.lines.append(f"%{name} = OpVariable {pointer} {storage}")
        self.names.append(f'OpName %{name} "{name}"')
        self.notes += [f"OpDecorate %{name} {note}" for part in rest for note in part.split(",")]
        if line.startswith("unused "):
            return
        if storage == "Output":
            self.code.append(f"OpStore %{name} {self.declare(f'OpConstantNull {type}')}")
        else:
            self.code.append(f"%{name}_value = OpLoad {type} %{name}")

    def spelt(self, text):
        """`<vec2>` stands for that type, and `<3>` for that number."""
        return re.sub(
            "<(.*?)>", lambda m: (self.number if m[1].isdigit() else self.type)(m[1]), text
        )


def sketch(model, *variables, version=(1, 3), name="main", modes=None, **more):
    """`more` has `capabilities` and `extensions`, and the text of `notes`, `globals` and `code`."""
    made = _Sketch()
    for line in variables:
        made.variable(line)
    declared = [line.removeprefix("unused ").split() for line in variables]
    listed = [f"%{v[2]}" for v in declared if version >= (1, 4) or v[0] in ("Input", "Output")]
    modes = made.spelt(_MODES.get(model, "") if modes is None else modes)
    notes, globals, code = (made.spelt(more.get(key, "")) for key in ("notes", "globals", "code"))
    lines = [f'OpMemoryModel Logical GLSL450 OpEntryPoint {model} %main "{name}"', *listed]
    lines += [
        f"OpExecutionMode{'Id' * ('%' in mode)} %main {mode}" for mode in modes.split(",") if mode
    ]
    lines += [*made.names, *made.notes, notes, *made.lines, globals]
    lines += ["%void = OpTypeVoid %action = OpTypeFunction %void"]
    lines += ["%main = OpFunction %void None %action %start = OpLabel", *made.code, code]
    text = "\n".join([*lines, "OpReturn OpFunctionEnd"])
    capabilities = ["Shader", *more.get("capabilities", "").split()]
    capabilities += [capability for sign, capability in _IMPLIED.items() if sign in text]
    head = [f"OpCapability {capability}" for capability in capabilities]
    head += [f'OpExtension "{extension}"' for extension in more.get("extensions", "").split()]
    return with_version(spirv.assemble("\n".join([*head, text])), version)


def slot(binding, set=0):
    return f"DescriptorSet {set}, Binding {binding}"
