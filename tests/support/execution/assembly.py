"""Modules in assembly, for instructions that glslang doesn't write.

Common types and constants are declared where they are named: `%f32`, `%u16x3`, `%f32x3x2` (two
columns of three), `%Function_u32` (a pointer), `%u32_7` and `%i32_m1` (minus one).
"""

import re

import reference

import spirv

CAPABILITIES = "Shader Int8 Int16 Int64 Float16 Float64"
_NAME = re.compile(r"%(\w+)")


def _declaration(name):
    if name in ("void", "bool"):
        return f"OpType{name.title()}"
    if found := re.fullmatch(r"([uif])(8|16|32|64)", name):
        kind, width = found.groups()
        return f"OpTypeFloat {width}" if kind == "f" else f"OpTypeInt {width} {int(kind == 'i')}"
    if found := re.fullmatch(r"([uif]\d+)_(m?\d+)", name):
        return f"OpConstant %{found[1]} {found[2].replace('m', '-')}"
    if found := re.fullmatch(r"((?:bool|[uif]\d+)(x\d)?)x(\d)", name):
        return f"{'OpTypeMatrix' if found[2] else 'OpTypeVector'} %{found[1]} {found[3]}"
    if found := re.fullmatch(r"([A-Z]\w+?)_(\w+)", name):
        return f"OpTypePointer {found[1]} %{found[2]}"
    return None


def _with_declarations(declarations, code):
    lines = [line.strip() for line in declarations.splitlines()]
    known, done = set(re.findall(r"%(\w+) =", declarations + code)), []

    def declare(text):
        for name in _NAME.findall(text):
            if name not in known and (declaration := _declaration(name)):
                known.add(name)
                declare(declaration)
                done.append(f"%{name} = {declaration}")

    for line in lines:
        declare(line)
        done.append(line)
    declare(code)
    return done


def module(
    body="", declarations="", annotations="", functions="", capabilities="", extensions="", size=1
):
    """A compute shader that spirv-val accepts. `body` goes on from main's first label.

    A semicolon separates instructions, as a line break does.
    """
    code = f"""%main = OpFunction %void None %signature; %start = OpLabel
        {body}; OpReturn; OpFunctionEnd; {functions}""".replace(";", "\n")
    declarations = f"%signature = OpTypeFunction %void; {declarations}".replace(";", "\n")
    interface = re.findall(r"(%\w+) = Op(?:Untyped)?Variable", declarations)
    lines = [
        *(f"OpCapability {name}" for name in f"{CAPABILITIES} {capabilities}".split()),
        *(f'OpExtension "SPV_{name}"' for name in extensions.split()),
        '%glsl = OpExtInstImport "GLSL.std.450"',
        "OpMemoryModel Logical GLSL450",
        f'OpEntryPoint GLCompute %main "main" {" ".join(interface)}',
        f"OpExecutionMode %main LocalSize {size} 1 1",
        annotations.replace(";", "\n"),
        *_with_declarations(declarations, code),
        code,
    ]
    built = spirv.assemble("\n".join(lines))
    reference.run("spirv-val", "-", input=built)
    return built
