"""The loops for AVX2 and the portable ones give the same bits."""

import os
import pickle
import subprocess
import sys

import numpy as np
from glsl import shader

import spirv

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


def test_both_kinds_of_loop_agree():
    jobs = [job(*pair) for pair in TYPES.items()]
    process = subprocess.run(
        [sys.executable, "-P", "-c", RUN_ALL],
        input=pickle.dumps(jobs),
        env=os.environ | {"SPIRV_PORTABLE_LOOPS": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    for arguments, portable in zip(jobs, pickle.loads(process.stdout), strict=True):
        wide = spirv.run(*arguments, check=False)["results"]
        bits, is_number = f"u{wide.itemsize}", wide == wide
        assert np.array_equal(is_number, portable == portable)
        assert np.array_equal(wide.view(bits)[is_number], portable.view(bits)[is_number])
