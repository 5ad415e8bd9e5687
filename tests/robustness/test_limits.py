"""The stated limits, and extreme inputs under a cap of 1 GB and of 10 seconds an operation."""

import json
import mmap
import os
import struct
import subprocess
import sys

import pytest
import reference
from reference import binary_of

import spirv

extremes = pytest.importorskip("extremes", reason="the caps need Unix's resource module")

DEPTH = "types are limited to a depth of 255"
NESTING = "1023"
REFLECTING = ("reflection", "pipelines", "structs", "execution")
# Every operation that is refused, and why. All others give their result.
REFUSED = {
    "huge_ids": {"additions": "no id is left"},
    "nested_types": dict.fromkeys(REFLECTING, DEPTH),
    "nested_blocks": {"decorated_text": NESTING, "listing": NESTING},
    "doubling_structs": dict.fromkeys(REFLECTING, "limited to 500,000 members"),
    "long_names": dict.fromkeys(REFLECTING, "limited to 500,000 members"),
}


@pytest.mark.thorough
@pytest.mark.sanitized
@pytest.mark.parametrize("name", [case.__name__ for case in extremes.CASES])
def test_extreme_input(name):
    command = [sys.executable, reference.TESTS / "support/extremes.py", name]
    # A free-threaded Python would reserve a whole gigabyte of addresses as it starts.
    environment = os.environ | {"MIMALLOC_ARENA_RESERVE": "32MiB"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    errors = {work: error for work, (_, error) in json.loads(result.stdout).items() if error}
    assert errors.keys() == REFUSED.get(name, {}).keys(), errors
    assert all(REFUSED[name][work] in error for work, error in errors.items())


@pytest.mark.parametrize(
    "unit",
    [
        struct.pack("<I", 0x07230203),
        binary_of((17, 1)),
        reference.big_endian(binary_of((17, 1), (14, 0, 1), (54, 1, 2, 0, 3))),
    ],
    ids=["magic numbers", "openings", "cut modules"],
)
def test_a_blob_full_of_beginnings(unit, lighting):
    junk = unit * (20_000_000 // len(unit))
    assert list(spirv.extract(junk + bytes(lighting))) == [(len(junk), lighting)]


@pytest.mark.parametrize("pattern", ["aaaaaa{}bbbbbbb{}ccccccc{}", "aaaaaaa{}bbbbbbb{}ccccccc{}"])
def test_names_that_differ_in_every_eighth_letter(pattern):
    """A multiplying hash easily loses the high bytes. For an id in text, "%" comes first."""
    code = f"""import itertools, resource, spirv, string
resource.setrlimit(resource.RLIMIT_CPU, ({extremes.SECONDS_CAP},) * 2)
letters = itertools.product(string.ascii_letters + string.digits, repeat=3)
names = list(itertools.starmap({pattern!r}.format, letters))
text = "".join(f'OpName %{{name}} "{{name}}"\\n' for name in names)
assert spirv.disassemble(spirv.assemble(text), header=False, indent=False) == text"""
    assert subprocess.run([sys.executable, "-P", "-c", code]).returncode == 0


def test_a_module_past_1_gib_is_refused_unread(tmp_path):
    path = tmp_path / "large.spv"
    with path.open("w+b") as file:
        file.write(binary_of())
        file.truncate(2**30 + 4)
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    for read, source in ((spirv.load, path), (spirv.load, mapped), (spirv.instructions, mapped)):
        with pytest.raises(spirv.Error, match="1 GiB"):
            read(source)
    assert "1 GiB" in spirv.scan(path).errors["error"][0]


def test_types_may_be_255_deep():
    arrays = extremes.repeat("%{n} = OpTypeArray %{last} %one", 257).replace("%0 ", "%t0 ")
    module = extremes.shader(declarations=arrays)
    assert str(module.type(255)) == "uint" + "[1]" * 255
    with pytest.raises(spirv.Error, match=DEPTH):
        module.type(256)


def test_a_layout_may_have_500_000_members():
    def block(rows):
        structs = f"%row = OpTypeStruct{' %t0' * 999} %rows = OpTypeStruct{' %row' * rows}\n"
        return extremes.shader(declarations=structs + extremes.buffer_of("%rows"))

    assert spirv.reflect(block(499)).bindings[0].size == 499 * 999 * 4
    with pytest.raises(spirv.Error, match="500,000 members"):
        spirv.reflect(block(500))


def test_a_constant_may_have_2_to_the_22_elements():
    def null(length):
        text = f"%n = OpConstant %t0 {length} %a = OpTypeArray %t0 %n %99 = OpConstantNull %a"
        return extremes.shader(declarations=text).constant(99)

    assert len(null(2**22)) == 2**22
    with pytest.raises(spirv.Error, match="4,194,304 elements"):
        null(2**22 + 1)


def test_groups_may_apply_a_million_decorations():
    def offsets(times):
        notes = extremes.repeat("OpDecorate %group Offset {n}", 1000)
        notes += f"%group = OpDecorationGroup OpGroupDecorate %group{' %99' * times}"
        return extremes.shader(notes).decorations(99)[spirv.Decoration.Offset]

    assert offsets(100) == tuple(range(1, 1001)) * 100
    with pytest.raises(spirv.Error, match="groups are limited"):
        offsets(60_000)
