"""The loops for AVX2 and the portable ones give the same bits."""

import os
import pickle
import subprocess
import sys

import numpy as np
from glsl import shader

import spirv
from spirv._spirv import TEXEL_KINDS, decode_texels, encode_texels

COUNT = 1 << 16
FLOATS = """a + b; a * b; a / b; sqrt(abs(a)); fma(a, b, a); floor(a); min(a, b); mix(a, b, a);
    T(a < b); T(int(a)); T(uint64_t(a)); T(float16_t(a)); T(float(a) * 0.37); T(exp2(float(a)))"""
INTEGERS = """a + b; a * b; a / b; a % b; a >> (b & T(7)); max(a, b); T(a < b); T(float(a));
    T(int8_t(a)); T(float16_t(a)); T(bitfieldExtract(int(a), int(b) & 15, 9))"""
TYPES = {"float16_t": "f2", "float": "f4", "double": "f8"}
TYPES |= {"int16_t": "i2", "uint": "u4", "int": "i4", "int64_t": "i8"}
RUN_ALL = """import pickle, sys, spirv
jobs = pickle.load(sys.stdin.buffer)
pickle.dump([spirv.run(*job, check=False)["results"] for job in jobs], sys.stdout.buffer)"""
CONVERT_ALL = """import pickle, sys, spirv._spirv as core
jobs = pickle.load(sys.stdin.buffer)
for name, *arguments in jobs:
    getattr(core, name)(*arguments)
pickle.dump([job[-1] for job in jobs], sys.stdout.buffer)"""


def job(type, dtype):
    expressions = (FLOATS if dtype[0] == "f" else INTEGERS).split(";")
    stores = (f"results[{n * COUNT} + i] = {text};" for n, text in enumerate(expressions))
    source = f"""#define T {type}
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Given {{ T given[]; }};
        layout(binding = 1) buffer Results {{ T results[]; }};
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            T a = given[i], b = given[i % 3 == 0 ? i / 16 : i * 7 % {COUNT}];
            {" ".join(stores)}
        }}"""
    given = np.frombuffer(np.random.default_rng(0).bytes(COUNT * int(dtype[1])), dtype)
    resources = {"given": given, "results": np.zeros(COUNT * len(expressions), dtype)}
    return shader("comp", source), resources, COUNT // 64


def product_job(type, dtype):
    """Its 20 columns are two whole vectors of the processor's, and a rest."""
    source = f"""#extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Results {{ {type} results[]; }};
        void main() {{
            coopmat<{type}, gl_ScopeSubgroup, 16, 8, gl_MatrixUseA> a;
            coopmat<{type}, gl_ScopeSubgroup, 8, 20, gl_MatrixUseB> b;
            coopmat<{type}, gl_ScopeSubgroup, 16, 20, gl_MatrixUseAccumulator> c;
            coopMatLoad(a, results, 0, 8, 0);
            coopMatLoad(b, results, 128, 20, 0);
            coopMatLoad(c, results, 288, 20, 0);
            coopMatStore(coopMatMulAdd(a, b, c), results, 288, 20, 0);
        }}"""
    numbers = np.random.default_rng(0).normal(0, 1e6, 608).astype(dtype)
    return shader("comp", source), {"results": numbers}


def with_portable_loops(program, jobs):
    process = subprocess.run(
        [sys.executable, "-P", "-c", program],
        input=pickle.dumps(jobs),
        env=os.environ | {"SPIRV_PORTABLE_LOOPS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return zip(jobs, pickle.loads(process.stdout), strict=True)


def test_both_kinds_of_loop_agree():
    jobs = [job(*pair) for pair in TYPES.items()]
    jobs += [product_job("float", "f4"), product_job("int", "i4")]
    for arguments, portable in with_portable_loops(RUN_ALL, jobs):
        wide = spirv.run(*arguments, check=False)["results"]
        bits, is_number = f"u{wide.itemsize}", wide == wide
        assert np.array_equal(is_number, portable == portable)
        assert np.array_equal(wide.view(bits)[is_number], portable.view(bits)[is_number])


def test_both_kinds_of_loop_convert_texels_alike():
    count, random = 2001, np.random.default_rng(0)
    formats = [(kind, (16, 16, 16, 0)) for kind in TEXEL_KINDS] + [("FLOAT", (11, 11, 10, 0))]
    for kind in TEXEL_KINDS.keys() - {"FLOAT"}:
        formats += [(kind, (8, 8, 8, 8)), (kind, (10, 10, 10, 2))]
    jobs = []
    for kind, bits in formats:
        format = TEXEL_KINDS[kind], bits, False
        stored, channels = random.bytes(count * sum(bits) // 8), count * np.count_nonzero(bits)
        jobs.append(("decode_texels", format, stored, bytearray(4 * channels)))
        for words in (
            random.bytes(4 * channels),
            random.normal(size=channels).astype("f4").tobytes(),
        ):
            jobs.append(("encode_texels", format, words, bytearray(len(stored))))
    for (name, format, given, wide), portable in with_portable_loops(CONVERT_ALL, jobs):
        (decode_texels if name == "decode_texels" else encode_texels)(format, given, wide)
        assert wide == portable, (name, format)
