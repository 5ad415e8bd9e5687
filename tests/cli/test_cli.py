"""The spirv command."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest
import reference

import spirv

PATH = reference.SHADERS / "lighting.frag.spv"
COMMAND = [sys.executable, "-P", "-m", "spirv"]


def test_info_dump_and_reflect(cli):
    assert b"COMBINED_IMAGE_SAMPLER" in cli("info", PATH)
    assert cli("dump", PATH).split()[:6] == [
        b"0x000014",
        b"OpCapability",
        b"Shader",
        b";",
        b"00020011",
        b"00000001",
    ]
    assert b"lights" in cli("reflect", PATH)
    assert json.loads(cli("reflect", PATH, "--json")) == spirv.reflect(PATH).to_dict()


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--raw-id --no-header --no-indent",
        "--offsets --comment --color",
        "--color --no-color -o -",
        "--nested-indent --reorder-blocks --handle-unknown-opcodes",
    ],
)
def test_dis_is_spirv_dis(cli, flags):
    expected = reference.run("spirv-dis", *flags.split(), PATH).stdout
    assert (
        cli("dis", *flags.split(), PATH)
        == cli("dis", *flags.split(), input=PATH.read_bytes())
        == expected
    )


def test_as_is_spirv_as(cli, tmp_path):
    text, flags = cli("dis", PATH), ("--preserve-numeric-ids", "--target-env", "vulkan1.2")
    cli("as", *flags, "-", input=text)
    ours = (tmp_path / "out.spv").read_bytes()
    assert ours == cli("as", *flags, "-o", "-", input=text)
    assert reference.without_generator(ours) == reference.without_generator(
        reference.spirv_as(text, *flags)
    )


def test_glslang_style(cli):
    listing = cli("dis", "--style", "glslang", PATH)
    assert cli("as", "--style", "glslang", "-o", "-", input=listing) == PATH.read_bytes()


@pytest.mark.parametrize(
    "command", ["info", "dump", "dis", "as", "reflect", "cfg", "strip", "embed"]
)
def test_an_error_is_one_message_and_leaves_the_old_file(cli, tmp_path, command):
    (tmp_path / "old").write_text("old")
    (tmp_path / "bad").write_text("OpCapability Shadr\n")
    assert cli(command, "bad", "-o", "old", status=1).startswith(
        f"spirv {command}: bad: line 1, column 14".encode()
    )
    assert (
        cli(command, "absent", status=1)
        == f"spirv {command}: absent: No such file or directory\n".encode()
    )
    assert ((tmp_path / "old").read_text(), sorted(os.listdir(tmp_path))) == ("old", ["bad", "old"])


def test_diff_and_strip(cli):
    cli("strip", PATH, "-o", "small.spv")
    assert b'-OpName %main "main"' in cli("diff", PATH, "small.spv", status=1)
    assert cli("diff", PATH, "small.spv", "--ignore-debug") == b""
    cli("diff", PATH, "absent", status=2)


def test_extract(cli, tmp_path):
    cli("extract", "-o", "found", input=b"abc" + PATH.read_bytes() + b"def")
    assert (tmp_path / "found/stdin.00000003.spv").read_bytes() == PATH.read_bytes()
    assert b"no SPIR-V module" in cli("extract", input=b"abc", status=1)


def test_embed_refuses_a_name_that_is_code(cli):
    assert b"can't be the name" in cli("embed", PATH, "--name", "a[1]; int b", status=1)


def test_cfg(cli):
    assert (
        cli("cfg", PATH, "--function", "falloff").decode() == spirv.load(PATH).functions[1].to_dot()
    )
    assert cli("cfg", PATH, "--calls").count(b"->") == 1
    assert b"<svg" in reference.run("dot", "-Tsvg", input=cli("cfg", PATH)).stdout


def test_stats(cli, tmp_path):
    text = str(spirv.load(PATH)).replace('"albedo"', '"=1+1"')
    (tmp_path / "a.spvasm").write_text(text)
    shutil.copy(PATH, tmp_path)
    rows = list(
        csv.DictReader(io.StringIO(cli("stats", ".", "--csv", "--table", "bindings").decode()))
    )
    assert [row["name"] for row in rows] == ["scene", "'=1+1", "scene", "albedo"]
    assert json.loads(cli("stats", ".", "--json")) == {"schema_version": 1, **vars(spirv.scan("."))}
    assert b"Commonest opcodes" in cli("stats", ".")
    assert b"No such file" in cli("stats", "absent", status=1)


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "long.spv").write_bytes(reference.binary_of(*[(0,)] * 100_000))
    with subprocess.Popen(
        [*COMMAND, "dis", tmp_path / "long.spv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("command", "no_color"), [("dis", ""), ("dis", "1"), ("info", ""), ("dump", "")]
)
def test_a_terminal_gets_colour_but_no_escape_of_the_module(tmp_path, command, no_color):
    spirv.assemble('OpExtension "\x1b]0;title\x07\x9b"').save(tmp_path / "a.spv")
    ours, theirs = os.openpty()
    subprocess.run(
        [*COMMAND, command, tmp_path / "a.spv"],
        stdout=theirs,
        env=os.environ | {"NO_COLOR": no_color},
        check=True,
    )
    shown = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert rb"\x1b]0;title\x07\x9b" in shown
    assert (b"\x1b" in shown) == (command == "dis" and not no_color)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_names_colour_codes_dont_pass_for_ours(tmp_path):
    spirv.assemble('OpExtension "\x1b[31mred"').save(tmp_path / "a.spv")
    ours, theirs = os.openpty()
    subprocess.run([*COMMAND, "dis", "--color", tmp_path / "a.spv"], stdout=theirs, check=True)
    shown = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert rb"\x1b[31mred" in shown and b"\x1b" not in shown
