"""Modules that show what a pass must do: `[- this -]` goes, and `[+ this +]` comes.

A case fills the named gaps of a small shader. Each gap starts at its name and a colon.
"""

import re
from collections import defaultdict

import spirv_tools
from slips import with_version

import spirv

FRAME = """OpCapability Shader {head} OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %out {listed} OpExecutionMode %main OriginUpperLeft {notes}
%void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32
%half = OpConstant %float 0.5 %Out = OpTypePointer Output %float %out = OpVariable %Out Output
{globals}
%main = OpFunction %void None %action %start = OpLabel {main}
OpStore %out %half OpReturn OpFunctionEnd
{functions}"""
_GOING, _COMING = re.compile(r"(?s)\[-(.*?)-\]"), re.compile(r"(?s)\[\+(.*?)\+\]")


def texts_of(case):
    """Before and after."""
    _, *parts = re.split(r"\b(head|listed|notes|globals|main|functions):", case)
    text = FRAME.format_map(defaultdict(str, zip(parts[::2], parts[1::2], strict=True)))
    return _GOING.sub(r" \1 ", _COMING.sub(" ", text)), _COMING.sub(r" \1 ", _GOING.sub(" ", text))


def id_of(name, text):
    """The assembler numbers ids by first mention."""
    return [*dict.fromkeys(re.findall(r"%\w+", text))].index(name) + 1


def lines_of(module):
    """Numbered by first mention, so that only the instructions and their order count."""
    numbers = {}
    text = spirv.disassemble(module, raw_ids=True, header=False, indent=False)
    return re.sub(r"%\d+", lambda id: f"%{numbers.setdefault(id[0], len(numbers))}", text).split(
        "\n"
    )


def check(case, change, version=(1, 6), is_valid=True, converted_to=None):
    """`change(editor)` must make the one module of the other, and spirv-val judges both."""
    texts = texts_of(case)
    versions = version, converted_to or version
    before, after = map(with_version, map(spirv.assemble, texts), versions)
    editor = spirv.Editor(before, version=converted_to)
    if change:
        change(editor)
    assert lines_of(editor.build()) == lines_of(after)
    complaints = spirv_tools.complaints([before, after])
    assert [not complaint for complaint in complaints] == [is_valid] * 2, complaints
