"""Shaders that a test writes out, compiled by the reference tools."""

import functools
import tempfile
from pathlib import Path

import reference

import spirv

_EXTENSIONS = """EXT_shader_explicit_arithmetic_types EXT_scalar_block_layout EXT_buffer_reference
    EXT_debug_printf EXT_nonuniform_qualifier EXT_shader_atomic_float EXT_shader_atomic_int64
    EXT_demote_to_helper_invocation EXT_samplerless_texture_functions EXT_ray_tracing
    KHR_shader_subgroup_arithmetic KHR_shader_subgroup_ballot KHR_shader_subgroup_vote
    KHR_shader_subgroup_shuffle KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_quad
    KHR_shader_subgroup_clustered EXT_shader_subgroup_extended_types_int16"""
_PRELUDE = "#version 460\n" + "".join(f"#extension GL_{e} : enable\n" for e in _EXTENSIONS.split())


@functools.cache
def shader(stage, text, *flags):
    """GLSL without its #version. Its lines count from 1, in a file named after the stage."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"test.{stage}")
        path.write_bytes(f"{_PRELUDE}#line 1\n{text}\n".encode())
        return spirv.load(reference.compile_glsl(path, "--target-env", "vulkan1.2", *flags))


def compute(body, declarations="", size=1, kind="uint", flags=()):
    """A shader with `kind data[]` at binding 0, and its global index as `i`."""
    head = f"layout(local_size_x = {size}) in; layout(binding = 0) buffer D {{ {kind} data[]; }};"
    main = f"void main() {{ uint i = gl_GlobalInvocationID.x;\n{body}\n}}"
    return shader("comp", f"{head} {declarations}\n{main}", *flags)


def fragment(body, declarations="", flags=()):
    """A shader with the output `color`, and its pixel's centre as `p`."""
    main = f"void main() {{ vec2 p = gl_FragCoord.xy;\n{body}\n}}"
    return shader("frag", f"layout(location = 0) out vec4 color; {declarations}\n{main}", *flags)


def large_shader():
    """A fragment shader of over 700 instructions, with one Tanh."""
    loop = """for (int n = 0; n < {0}; n++) {{
        if (texture(t, p * {0}).x > color.y) color += wave(p.yx + n); else color.z *= {0}.5;
    }}"""
    declarations = """layout(binding = 0) uniform sampler2D t;
        vec4 wave(vec2 at) { return at.x > 1 ? cos(at.xyxy) : tanh(at.yyxx); }"""
    return fragment("\n".join(map(loop.format, range(2, 14))), declarations)


@functools.cache
def slang(stage, text, *flags):
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "test.slang"), Path(folder, "test.spv")
        path.write_bytes(text.encode())
        entry = "-entry", "main", "-stage", stage, "-O0"
        reference.run("slangc", path, "-target", "spirv", *entry, *flags, "-o", output)
        return spirv.load(output.read_bytes())


def optimized(module):
    return spirv.load(reference.run("spirv-opt", "-O", "-", "-o", "-", input=module).stdout)
