"""Module and instructions as Python objects, and the buffers under them."""

import array
import collections.abc
import gc
import mmap
import os
import pickle
import subprocess
import sys
from collections import Counter

import numpy
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from reference import binary_of

import spirv
from spirv import Instruction, Op

BINARY = (reference.SHADERS / "lighting.frag.spv").read_bytes()
WORDS = st.integers(0, 2**32 - 1)


def mapped(data):
    memory = mmap.mmap(-1, len(data))
    memory[:] = data
    return memory


BUFFERS = {
    "bytes": bytes,
    "bytearray": bytearray,
    "misaligned": lambda data: memoryview(b"x" + data)[1:],
    "mmap": mapped,
    "array": lambda data: array.array("I", data),
    "numpy": lambda data: numpy.frombuffer(data, numpy.uint32).copy(),
    "numpy 2-D": lambda data: numpy.frombuffer(data, numpy.uint8).reshape(-1, 4),
}


@pytest.mark.parametrize("kind", BUFFERS)
def test_no_buffer_is_copied(kind):
    buffer = BUFFERS[kind](BINARY)
    whole = numpy.frombuffer(buffer, numpy.uint8)
    for items in (list(spirv.instructions(buffer)), spirv.Module(buffer), spirv.load(buffer)):
        assert b"".join(i.words for i in items) == BINARY[20:]
        words = items[7].words
        assert (words.format, words.readonly) == ("I", True)
        assert numpy.shares_memory(numpy.asarray(words), whole)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_a_256_mb_mmap(tmp_path):
    path = tmp_path / "large.spv"
    with path.open("wb") as file:
        file.write(BINARY[:20])
        file.writelines([binary_of((80, *[1] * 15))[20:] * 16384] * 256)
    script = f"""
import mmap, re, spirv
def private(): return int(re.search(r"RssAnon:\\s+(\\d+)", open("/proc/self/status").read())[1])
file = open({str(path)!r}, "rb")
memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
wanted = spirv.Op.OpCompositeConstruct
spirv.Module
before = private()
module = spirv.Module(memory)
print(len(module), sum(i.opcode is wanted for i in spirv.instructions(memory)), private() - before)
"""
    length, count, kilobytes = map(
        int, subprocess.check_output([sys.executable, "-P", "-c", script]).split()
    )
    assert length == count == 256 * 16384
    assert kilobytes < 2048


def test_views_and_instructions_outlive_their_parent():
    module = spirv.Module(bytearray(BINARY))
    instruction, words, everything = module[1], module[2].words, module.words
    del module
    gc.collect()
    assert instruction.operands == ("GLSL.std.450",)
    assert (list(words), everything.tobytes()) == ([0x3000E, 0, 1], BINARY)


def test_kept_instructions_are_not_reused():
    kept = [i for number, i in enumerate(spirv.instructions(BINARY)) if number % 3 == 0]
    views = [i.words for i in spirv.instructions(BINARY)]
    module = spirv.Module(BINARY)
    assert [i.offset for i in kept] == [i.offset for i in module[::3]]
    assert b"".join(views) == BINARY[20:]


def test_header(lighting):
    assert (lighting.version, lighting.bound, lighting.schema) == ((1, 0), lighting.words[3], 0)
    assert lighting.generator == ("Khronos", "Glslang Reference Front End", 8, 11)
    unknown = spirv.Module(BINARY[:8] + b"\x01\x00\xff\xff" + BINARY[12:])
    assert str(unknown.generator) == "Unknown(65535); 1"


def test_it_is_a_sequence(lighting):
    items = list(lighting)
    assert isinstance(lighting, collections.abc.Sequence)
    assert (len(lighting), lighting[-1], lighting[9:2:-2]) == (len(items), items[-1], items[9:2:-2])
    assert list(reversed(lighting)) == items[::-1]
    assert items[5] in lighting
    assert lighting.index(items[-1]) == len(items) - 1
    for index in (len(items), -len(items) - 1, 2**70):
        with pytest.raises(IndexError):
            lighting[index]


def test_equality_hashing_and_pickling(lighting):
    twin = spirv.Module(bytearray(BINARY))
    assert (twin == lighting, twin != lighting, hash(twin)) == (True, False, hash(lighting))
    assert lighting not in (BINARY, spirv.Module(BINARY[:20]))
    for value in (twin, twin[3], twin.find(Op.OpLoad), twin[1].result_id):
        copy = pickle.loads(pickle.dumps(value))
        assert (copy, type(copy)) == (value, type(value))


def test_count_find_and_histogram(lighting):
    assert lighting.histogram() == Counter(i.opcode for i in lighting)
    assert lighting.find("OpLoad", Op.OpStore) == [i for i in lighting if i.opcode in (61, 62)]
    assert lighting.count(Op.OpConstant) == str(lighting).count(" OpConstant ")
    (power,) = lighting.find("GLSL.std.450.Pow")
    assert lighting.find(spirv.GLSLstd450.Pow) == [power]
    assert spirv.Module(binary_of((9999,), (9999,))).histogram() == {9999: 2}
    with pytest.raises(spirv.Error, match="OpLod"):
        lighting.count("OpLod")
    with pytest.raises(TypeError):
        lighting.count(spirv.Capability.Shader)


def test_find_tells_sets_apart(case):
    module = case("ext_sets.spvasm")
    assert (
        module.count("GLSL.std.450.Round")
        == module.count("SPV_AMD_shader_trinary_minmax.FMin3AMD")
        == 1
    )
    debug = spirv.load(reference.SHADERS / "lighting.debuginfo.spv")
    assert (
        debug.count(spirv.NonSemanticShaderDebugInfo100.DebugLine)
        == str(debug).count(" DebugLine ")
        > 0
    )


def test_match(lighting):
    match lighting[2]:
        case Instruction(Op.OpMemoryModel, (addressing, _), offset=offset):
            assert (addressing, offset) == (spirv.AddressingModel.Logical, 52)
        case _:
            pytest.fail("no match")


def test_columns(lighting):
    columns = lighting.columns()
    function = block = 0
    for row, i in enumerate(lighting):
        function = i.result_id if i.opcode == Op.OpFunction else function
        block = (
            i.result_id if i.opcode == Op.OpLabel else 0 if i.opcode == Op.OpFunctionEnd else block
        )
        expected = [
            i.opcode,
            i.offset,
            len(i.words),
            i.result_id or 0,
            i.type_id or 0,
            function,
            block,
        ]
        assert [column[row] for column in columns.values()][:7] == expected
    assert numpy.shares_memory(numpy.asarray(columns["opcode"]), numpy.asarray(columns["opcode"]))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_columns_make_a_data_frame(lighting, library):
    frame = reference.package(library).DataFrame(lighting.columns())
    assert frame.shape == (len(lighting), 9)
    assert (frame["opcode"] == Op.OpLoad.value).sum() == lighting.count(Op.OpLoad)


@pytest.mark.parametrize(
    ("data", "offset", "cause"),
    [
        (b"", 0, "empty"),
        (BINARY[:10], 10, "header needs 20 bytes"),
        (
            BINARY[:36],
            28,
            r"instruction 1 \(OpExtInstImport\): needs 6 words, but the file ends after 2",
        ),
        (BINARY[:30], 28, "2 bytes into a word"),
        (BINARY[:28] + bytes(4) + BINARY[28:], 28, "word count is zero"),
        (b"#version 450\nvoid main() {}\n", 0, "GLSL"),
        (b"float4 main() : SV_Target { return 0; }", 0, "looks like text"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", 0, "Git LFS"),
        (b"\x1f\x8b\x08" + bytes(30), 0, "gzip"),
        (b"DXBC" + bytes(30), 0, "DXBC"),
        *(
            ("OpCapability Shader".encode(name), 0, "UTF-16")
            for name in ("utf-16", "utf-16-le", "utf-16-be")
        ),
    ],
)
def test_bad_input(data, offset, cause):
    for read in (spirv.Module, spirv.load, lambda buffer: list(spirv.instructions(buffer))):
        with pytest.raises(spirv.DecodeError, match=cause) as error:
            read(data)
        assert pickle.loads(pickle.dumps(error.value)).offset == offset


def test_a_strided_buffer_is_refused_by_module_and_copied_by_load():
    strided = numpy.repeat(numpy.frombuffer(BINARY, numpy.uint32), 2)[::2]
    with pytest.raises(spirv.Error, match="contiguous"):
        spirv.Module(strided)
    assert bytes(spirv.load(strided)) == BINARY


def test_a_failed_save_leaves_the_old_file(lighting, tmp_path, monkeypatch):
    path = tmp_path / "out.spv"
    path.write_bytes(b"old")

    def fail(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"out\.spv"):
        patch.setattr(os, "fsync", fail)
        lighting.save(path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"old", ["out.spv"])
    lighting.save(path)
    assert path.read_bytes() == BINARY


@given(st.lists(st.tuples(st.integers(0, 0xFFFF), st.lists(WORDS, max_size=6)), max_size=20))
def test_framing_is_lossless(instructions):
    binary = binary_of(*((opcode, *words) for opcode, words in instructions))
    module = spirv.Module(binary)
    assert [(i.opcode, list(i.words[1:])) for i in module] == instructions
    assert bytes(module) == bytes(spirv.load(binary + bytes(7))) == binary
