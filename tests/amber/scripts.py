"""Plays a script that a test writes out."""

import tempfile
from pathlib import Path

import reference

from spirv._amber.playing import play

BOUND = "BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0"
PIPELINE = "SHADER vertex v PASSTHROUGH\nPIPELINE graphics p\nATTACH v\n"


def played(text, files=(), **keywords):
    if " GLSL" in text or "[compute shader]" in text:
        reference.tool("glslang")
    with tempfile.TemporaryDirectory() as folder:
        for name, data in {"test.amber": text.encode(), **dict(files)}.items():
            Path(folder, name).write_bytes(data)
        return play(Path(folder, "test.amber"), **keywords)


def problems(text, **keywords):
    """Each one's rule, the text of its line, and its message."""
    found = played(text, **keywords).problems
    lines = text.splitlines() or [""]
    return [(p.rule, lines[p.location.line - 1].strip(), p.message) for p in found]


def amber(text, **keywords):
    return problems(f"#!amber\n{text}\n", **keywords)


def glsl(stage, name, text):
    return f"SHADER {stage} {name} GLSL\n#version 450\n{text}\nEND\n"
