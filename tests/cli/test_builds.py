"""The command in a build: many files in one call, and verdicts as exit statuses."""

import json
import os
import re
from pathlib import Path

import pytest
import reference

import spirv

VERTEX, FRAGMENT = (
    reference.SHADERS / name for name in ("transform.vert.spv", "lighting.frag.spv")
)


@pytest.fixture
def tree(cli):
    Path("in/deep").mkdir(parents=True)
    Path("in/a.spv").write_bytes(VERTEX.read_bytes())
    Path("in/deep/b.spv").write_bytes(FRAGMENT.read_bytes())


def written(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*.*")
    }


def test_a_tree_is_mirrored_there_and_back(cli, tree):
    cli("dis", "in", "-o", "text")
    assert written("text") == {
        "a.spvasm": cli("dis", VERTEX),
        "deep/b.spvasm": cli("dis", FRAGMENT),
    }
    cli("as", "text", "-o", "back")
    assert not spirv.diff("back/deep/b.spv", FRAGMENT)
    cli("strip", "in", "-o", "bare")
    assert spirv.load("bare/deep/b.spv").count("OpName") == 0
    cli("reflect", "in", "--json", "-o", "json")
    assert json.loads(written("json")["a.json"]) == spirv.reflect(VERTEX).to_dict()


@pytest.mark.parametrize("command", ["dis", "strip", "reflect", "info", "hash", "verify"])
def test_a_bad_file_doesnt_stop_the_others(cli, tree, command):
    Path("in/bad.spv").write_bytes(b"#version 450")
    writes = command in ("dis", "strip")
    report = cli(command, "in", *(("-o", "out") if writes else ()), status=1)
    assert b"bad.spv" in report
    assert len(written("out")) == 2 if writes else command == "verify" or b"b.spv" in report


def test_two_inputs_never_share_an_output(cli, tree):
    Path("in/a.spirv").write_bytes(FRAGMENT.read_bytes())
    assert b"a.spvasm" in cli("dis", "in", "-o", "out", status=1)


@pytest.mark.parametrize(
    ("other", "call"),
    [
        ("in/out/a.spv", "strip in -o in/out"),
        ("in/out/a.spv", "strip in/**/*.spv -o in/deep/../out"),
        ("in/a.spirv", "strip in -o in"),
        ("in/in/a.spv", "strip in -o ."),
        ("in/a.spvasm", "dis in/a.spv in/a.spvasm -o in"),
        ("in/a.txt", "info in/a.txt in/a.spv -o in"),
        ("in/c.spv", "hash in -o in/c.spv"),
        ("in/c.spv", "verify in -o ./in/c.spv"),
        ("in/c.spv", "stats in -o in/c.spv"),
        ("in/c.spv", "check in/a.spv in/c.spv:main -o in/c.spv"),
        ("in/c.spv", "diff in/a.spv in/c.spv -o in/c.spv"),
    ],
)
def test_no_output_replaces_another_input(cli, tree, other, call):
    Path(other).parent.mkdir(exist_ok=True)
    Path(other).write_bytes(FRAGMENT.read_bytes())
    before = written(".")
    assert b"input" in cli(*call.split(), status=2 if call.startswith("diff") else 1)
    assert written(".") == before


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_no_output_replaces_an_input_through_a_link(cli, tree):
    os.mkdir("out")
    os.symlink("../in/deep/b.spv", "out/a.spvasm")
    assert b"would replace the input" in cli("dis", "in", "-o", "out", status=1)
    assert Path("in/deep/b.spv").read_bytes() == FRAGMENT.read_bytes()


def test_a_tree_is_stripped_in_place(cli, tree):
    cli("strip", "in", "-o", "in")
    assert written("in") == {"a.spv": cli("strip", VERTEX), "deep/b.spv": cli("strip", FRAGMENT)}


@pytest.mark.parametrize("inputs", ["in", "in/**/*.spv"])
def test_an_output_folder_inside_the_input_doesnt_grow(cli, tree, inputs):
    cli("strip", inputs, "-o", "in/out")
    Path("in/deep/b.spv").replace("in/a.spv")
    cli("strip", inputs, "-o", "in/out")
    assert written("in/out") == dict.fromkeys(["a.spv", "deep/b.spv"], cli("strip", FRAGMENT))


def test_hash_and_verify(cli, lighting):
    assert cli("hash", FRAGMENT).split()[0].decode() == lighting.fingerprint()
    cli("verify", FRAGMENT, VERTEX)
    editor = spirv.Editor(lighting)
    editor.remove(lighting.find("OpDot")[0])
    editor.build().save("broken.spv")
    assert b"OpStore" in cli("verify", "broken.spv", status=1)
    assert b"OpStore" in cli("check", VERTEX, "broken.spv", status=1)


def test_check(cli):
    assert json.loads(cli("check", FRAGMENT, f"{VERTEX}:main", "--json"))["problems"] == []
    editor = spirv.Editor(VERTEX)
    editor.relocate("Output", 2, 5)
    editor.rebind((0, 1), (6, 0))
    editor.build().save("moved.spv")
    Path("old.json").write_text(
        '{"capabilities": {}, "profiles": {"OLD": {"api-version": "1.0.0", "capabilities": []}}}'
    )
    report = cli("check", "moved.spv", FRAGMENT, "--device", "old.json", status=1)
    assert (
        b"OpEntryPoint-08743" in report and b"maxBoundDescriptorSets >= 7, but OLD has 4" in report
    )


def test_structs(cli):
    assert b"pub struct Scene" in cli("structs", FRAGMENT, "--lang", "rust")


@pytest.mark.parametrize(
    ("flags", "lacking"),
    [
        ("--device new.json --device new.json", []),
        ("--device old.json --device new.json", ["OLD"]),
        ("--device new.json --device old.json --device old.json", ["OLD"]),
        ("--device all.json --profile OLD --profile NEW --profile AGED", ["OLD", "AGED"]),
        ("--device all.json --profile AGED --device new.json --profile NEW", ["AGED"]),
        ("--device all.json --device old.json --profile OLD", ["OLD"]),
    ],
)
def test_every_device_and_profile_is_checked(cli, flags, lacking):
    versions = {"OLD": "1.0.0", "AGED": "1.1.0", "NEW": "1.3.0"}
    for file, names in {"old": ["OLD"], "new": ["NEW"], "all": versions}.items():
        profiles = {name: {"api-version": versions[name], "capabilities": []} for name in names}
        Path(f"{file}.json").write_text(json.dumps({"capabilities": {}, "profiles": profiles}))
    spirv.Editor(VERTEX, version=(1, 5)).build().save("recent.spv")
    report = cli("check", "recent.spv", *flags.split(), status=int(bool(lacking))).decode()
    assert re.findall(r"which (\w+) lacks", report) == lacking


def test_profiles_that_dont_pair_with_devices_are_refused(cli):
    flags = ["--device", "a.json"] * 2 + ["--profile", "A"] * 3
    assert b"one for each --device" in cli("check", VERTEX, *flags, status=1)


@pytest.mark.parametrize(
    "call",
    [
        "dis in/a.spv -o x -o y",
        "dis -o - in/a.spv --output=y",
        "as -o x -o y in/a.spv",
        "as in/a.spv --target-env spv1.0 --target-env spv1.3",
        "dis in/a.spv --style khronos --style glslang",
        "cfg in/a.spv --function main --function other",
        "structs in/a.spv --lang c --lang rust",
        "embed in/a.spv --name x --name y",
        "extract in/a.spv -o x -o y",
        "stats in --csv --table modules --table errors",
    ],
)
def test_a_second_value_for_a_flag_is_refused(cli, tree, capsysbinary, call):
    with pytest.raises(SystemExit, match="2"):
        cli(*call.split())
    assert b"takes one value, but got" in capsysbinary.readouterr().err
    assert os.listdir() == ["in"]


def test_a_flag_may_repeat_its_value(cli):
    assert cli("dis", VERTEX, "-o", "-", "-o", "-") == cli("dis", VERTEX)
