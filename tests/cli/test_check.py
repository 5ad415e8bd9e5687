"""`spirv check FOLDER`: which stages it puts together, its report, and its baseline."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv
from spirv._vulkan.grouping import split_name, without_stages

S = spirv.ShaderStage
VERTEX, FRAGMENT = (
    spirv.load(reference.SHADERS / name) for name in ("transform.vert.spv", "lighting.frag.spv")
)
UNWRITTEN = "VUID-RuntimeSpirv-OpEntryPoint-08743"
MODES = {
    "Fragment": ["OriginUpperLeft"],
    "GLCompute": ["LocalSize 1 1 1"],
    "Geometry": ["Triangles", "OutputPoints", "OutputVertices 1", "Invocations 1"],
    "TessellationControl": ["OutputVertices 3"],
    "TessellationEvaluation": ["Triangles"],
    "MeshEXT": ["LocalSize 1 1 1", "OutputPoints", "OutputVertices 1", "OutputPrimitivesEXT 1"],
}


def module(*entries):
    """Each entry point is MODEL or MODEL:NAME, and does nothing."""
    parts = [(n, *f"{entry}:main".split(":")[:2]) for n, entry in enumerate(entries)]
    lines = [
        *(
            f"OpCapability {c}"
            for c in ["Geometry", "Tessellation", "RayTracingKHR", "MeshShadingEXT"]
        ),
        "OpCapability Linkage" * (not entries),
        'OpExtension "SPV_KHR_ray_tracing" OpExtension "SPV_EXT_mesh_shader"',
        "OpMemoryModel Logical GLSL450",
        *(f'OpEntryPoint {model} %f{n} "{name}"' for n, model, name in parts),
        *(f"OpExecutionMode %f{n} {m}" for n, model, _ in parts for m in MODES.get(model, ())),
        "%void = OpTypeVoid %type = OpTypeFunction %void",
        *(
            f"%f{n} = OpFunction %void None %type %l{n} = OpLabel OpReturn OpFunctionEnd"
            for n, _, _ in parts
        ),
    ]
    return spirv.assemble("\n".join(lines))


V, F, C, G = map(module, ("Vertex", "Fragment", "GLCompute", "Geometry"))
CONTROL, EVALUATION = module("TessellationControl"), module("TessellationEvaluation")


def save(files, folder="in"):
    for name, content in files.items():
        path = Path(folder, name if name.endswith((".txt", ".spvasm")) else f"{name}.spv")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(content))


def short(paths):
    return " ".join(Path(path).relative_to("in").as_posix().removesuffix(".spv") for path in paths)


def moved():
    editor = spirv.Editor(VERTEX)
    editor.relocate("Output", 2, 5)
    editor.rebind((0, 1), (6, 0))
    return editor.build()


def unsound(source=FRAGMENT, count=1):
    editor = spirv.Editor(source)
    for instruction in source.find("OpAccessChain")[:count]:
        editor.remove(instruction)
    return editor.build()


def device(name):
    profiles = {name: {"api-version": "1.0.0", "capabilities": []}}
    Path(f"{name}.json").write_text(json.dumps({"capabilities": {}, "profiles": profiles}))
    return f"--device={name}.json"


@pytest.mark.parametrize(
    "names",
    [
        "lit.vert lit.frag",
        "lit_vs lit_ps",
        "lit.vs lit.fs",
        "lit-vertex lit.PS",
        "LitVS LitPS",
        "litVert litFrag",
        "vs_lit fs_lit",
        "vert frag",
        "lit.vert.glsl lit.frag.glsl",
        "lit_vs_6_0 lit_ps_6_0",
        "lit.VSMain lit.PSMain",
        "vertex_color.vert vertex_color.frag",
        "mesh_vs mesh_ps",
        "lit.frag lit.vert",
    ],
)
def test_names_that_pair(cli, names):
    save(dict(zip(names.split(), (V, F), strict=True)))
    report = json.loads(cli("check", "in", "--json"))
    assert [short(p["files"]) for p in report["pipelines"]] == [names] and not report["problems"]


@pytest.mark.parametrize(
    "names",
    ["a/lit.vert b/lit.frag", "revs reps", "lit_VSM lit_PSM", "lit1.vert lit2.frag", "a_ms a_ps"],
)
def test_names_that_dont(cli, names):
    save(dict(zip(names.split(), (V, F), strict=True)))
    problems = json.loads(cli("check", "in", "--json"))["problems"]
    assert {short(p["files"]): p["rule"] for p in problems} == dict.fromkeys(
        names.split(), "lone stage"
    )


PIECES = st.sampled_from(["lit", "Sky", "VS", "vs", "Frag", "mesh", ".", "-", "2", "AB", "é"])


@settings(derandomize=True, max_examples=200)
@given(
    st.lists(PIECES, max_size=6).map("_".join), st.sampled_from([None, {S.VERTEX}, {S.FRAGMENT}])
)
def test_no_stem_is_split_between_batches(name, stages):
    assert without_stages(split_name(name, stages).stem) == without_stages(name)


def test_numbered_files_arent_one_batch():
    assert (
        len({without_stages(name) for name in ("1.vert", "2.vert", "s1_vs", "é_vs", "è_vs")}) == 5
    )


SHAPES = {
    "subfolders": (
        {"a/x.vert": V, "a/x.frag": F, "b/x.vert": V, "b/x.frag": F},
        ["a/x.vert a/x.frag", "b/x.vert b/x.frag"],
        [],
    ),
    "compute beside a pair": (
        {"x.vert": V, "x.frag": F, "x.comp": C, "x_cs": C},
        ["x.comp", "x.vert x.frag", "x_cs"],
        [],
    ),
    "one module": (
        {"x": module("Vertex", "Fragment", "GLCompute:a", "GLCompute:b")},
        ["x"] * 3,
        [],
    ),
    "pairs in one module": (
        {"x": module("Vertex:skyVS", "Vertex:litVS", "Fragment:litPS", "Fragment:skyPS")},
        ["x", "x"],
        [],
    ),
    "no pairs in one module": (
        {"x": module("Vertex:a", "Vertex:b", "Fragment:c")},
        ["x"] * 3,
        ["ambiguous stages"] * 3,
    ),
    "rays": (
        {
            "x.rgen": module("RayGenerationKHR"),
            "x.rmiss": module("MissKHR:a", "MissKHR:b"),
            "x_closest_hit": module("ClosestHitKHR"),
            "x.comp": C,
        },
        ["x.comp", "x.rgen x.rmiss x_closest_hit"],
        [],
    ),
    "two styles": (
        {"x.vert": V, "x.frag": F, "x_vs": V, "x_ps": F},
        ["x.vert x.frag", "x_vs x_ps"],
        [],
    ),
    "two fragment stages": (
        {"x.vert": V, "x.frag": F, "x.fs": F},
        ["x.vert x.frag", "x.vert x.fs"],
        [],
    ),
    "two vertex stages": (
        {"x.vert": V, "x.vs": V, "x.frag": F},
        ["x.frag", "x.vert", "x.vs"],
        ["ambiguous stages"] * 3,
    ),
    "mesh or vertex": (
        {"x.vert": V, "x.mesh": module("MeshEXT"), "x.frag": F},
        ["x.mesh x.frag", "x.vert x.frag"],
        [],
    ),
    "a shared vertex stage": (
        {"x.tesc": CONTROL, "x.tese": EVALUATION},
        ["x.tesc x.tese"],
        ["no vertex stage"],
    ),
    "half of tessellation": (
        {"x.vert": V, "x.tesc": CONTROL},
        ["x.vert x.tesc"],
        ["VUID-VkGraphicsPipelineCreateInfo-pStages-00729"],
    ),
    "a damaged stage": (
        {"x.vert": V, "x.geom": bytes(G)[:30], "x.frag": F, "x.comp": C},
        ["x.comp", "x.frag", "x.vert"],
        ["unmatched stage", "unreadable", "unmatched stage"],
    ),
    "no module": (
        {"x.vert": V, "x.frag": F, "x.comp": b"#version 450\n", "y": b""},
        ["x.vert x.frag"],
        ["unreadable"] * 2,
    ),
    "a library": ({"x": module()}, [], ["no stage"]),
    "assembly": (
        {"x.vert": V, "x.frag.spvasm": str.encode(spirv.disassemble(F))},
        ["x.vert x.frag.spvasm"],
        [],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_groups(cli, shape):
    files, pipelines, rules = SHAPES[shape]
    save(files)
    status = any(rule.startswith(("VUID", "unreadable")) for rule in rules)
    report = json.loads(cli("check", "in", "--json", status=status))
    assert sorted(short(p["files"]) for p in report["pipelines"]) == pipelines
    assert [p["rule"] for p in report["problems"]] == rules


def test_entry_points_pair_by_name(cli):
    save(SHAPES["pairs in one module"][0])
    pipelines = json.loads(cli("check", "in", "--json"))["pipelines"]
    names = [[stage["entry_point"] for stage in p["stages"]] for p in pipelines]
    assert names == [["skyVS", "skyPS"], ["litVS", "litPS"]]


def test_pairs_in_a_large_folder(cli):
    stems = [a + b for a in "klmnop" for b in "klmnopq"]
    save({f"{p}_{stem}": content for stem in stems for p, content in (("vsh", V), ("fsh", F))})
    assert cli("check", "in", "in/") == b"files: 84, pipelines: 42, errors: 0, warnings: 0\n"


def test_a_group_gets_what_its_files_would(cli):
    save({"x.vert": moved(), "x.frag": FRAGMENT})
    flags = [device("A"), device("B"), device("A"), "--json"]
    alone = json.loads(cli("check", "in/x.vert.spv", "in/x.frag.spv", *flags, status=1))
    report = json.loads(cli("check", "in", *flags, status=1))
    assert [p.pop("device") for p in report["problems"]] == [None, None, "A", "B"]
    assert {short(p.pop("files")) for p in report["problems"]} == {"x.vert x.frag"}
    del report["pipelines"][0]["files"]
    assert report["pipelines"][0] | {"schema_version": 1, "problems": report["problems"]} == alone


def test_the_report(cli):
    save({"a.vert": moved(), "a.frag": FRAGMENT, "b.vert": moved(), "b.frag": FRAGMENT})
    save({"c.vert": moved(), "notes.txt": b""})
    report = cli("check", "in", device("A"), status=1).decode().replace(os.sep, "/")
    assert "in/b.vert.spv, in/b.frag.spv: error: the fragment stage's input 'uv'" in report
    assert re.findall(r"^  (\d) +(\w+) +(\S+(?: \S+)?)", report, re.M) == [
        ("3", "error", "VUID-VkPipelineLayoutCreateInfo-setLayoutCount-00286"),
        ("2", "error", UNWRITTEN),
        ("2", "warning", "unread output"),
        ("1", "warning", "lone stage"),
    ]
    assert report.endswith("1 .txt\nfiles: 5, pipelines: 3, errors: 5, warnings: 3\n")


@pytest.mark.skipif(os.name == "nt", reason="needs links, pipes and odd names")
def test_odd_files_are_reported(cli):
    save({"a\x1b[2J.vert": V})
    os.symlink(".", "in/loop")
    os.symlink("nowhere", "in/dangling.spv")
    os.mkfifo("in/pipe.spv")
    report = cli("check", "in", status=1).decode()
    assert re.findall(r"^in/(.*?): .*\[(.*)\]$", report, re.M) == [
        ("a\\x1b[2J.vert.spv", "lone stage"),
        ("dangling.spv", "unreadable"),
        ("loop", "linked folder"),
        ("pipe.spv", "unreadable"),
    ]


@pytest.fixture
def accepted(cli):
    save({"deep/x.vert": moved(), "deep/x.frag": FRAGMENT, "y.frag": unsound(), "z": bytes(V)[:30]})
    cli("check", "in", status=1)
    cli("check", "in", "--write-baseline", "known.json")
    return Path("known.json")


def test_only_new_problems_fail(cli, accepted):
    assert cli("check", "in", "--baseline", accepted).endswith(
        b"accepted: 4, no longer found: 0, errors: 0, warnings: 0\n"
    )
    save({"x.vert": moved(), "x.frag": FRAGMENT})
    report = json.loads(cli("check", "in", "--baseline", accepted, "--json", status=1))
    assert {short(p["files"]) for p in report["problems"]} == {"x.vert x.frag"}


def test_duplicates_are_counted(cli, accepted):
    save({"y.frag": unsound(count=2)})
    report = json.loads(cli("check", "in", "--baseline", accepted, "--json", status=1))
    assert [short(p["files"]) for p in report["problems"]] == ["y.frag"]
    cli("check", "in", "--write-baseline", accepted)
    assert 2 in [entry["count"] for entry in json.loads(accepted.read_text())["accepted"]]
    save({"y.frag": unsound()})
    report = cli("check", "in", "--baseline", accepted)
    assert b"y.frag.spv: note: in the baseline, but no longer found" in report
    assert b"no longer found: 1," in report


def test_a_baseline_survives_moving_and_recompiling(cli, accepted, monkeypatch):
    editor = spirv.Editor(FRAGMENT)
    editor.canonicalize()
    other = editor.build()
    assert spirv.verify(unsound(other))[0].message != spirv.verify(unsound())[0].message
    save({"deep/x.frag": other, "y.frag": unsound(other), "z": bytes(V)[:62]})
    shutil.move("in", "out")
    monkeypatch.chdir("out/deep")
    cli("check", "..", "--write-baseline", "again.json")
    assert Path("again.json").read_bytes() == Path("../..", accepted).read_bytes()


def test_a_baseline_has_no_ids_of_nameless_structs(cli):
    text = """OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in OpExecutionMode %main OriginUpperLeft
        OpDecorate %in Location 0 %void = OpTypeVoid %type = OpTypeFunction %void
        %float = OpTypeFloat 32 %struct = OpTypeStruct %float %pointer = OpTypePointer Input %struct
        %uint = OpTypeInt 32 0 %two = OpConstant %uint 2 %pair = OpTypeArray %struct %two
        %pairs = OpTypePointer Input %pair %in = OpVariable %pairs Input
        %main = OpFunction %void None %type %entry = OpLabel OpReturn OpFunctionEnd"""
    save({"x.vert": V, "x.frag": spirv.assemble(text)})
    assert re.search(rb"struct_\d", cli("check", "in", status=1))
    cli("check", "in", "--write-baseline", "known.json")
    assert not re.search(r"struct_\d", Path("known.json").read_text())


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f"\n{text}".replace("\n", "\n\n").encode("utf-16"),
        lambda text: text.replace("deep/", "deep\\\\").encode(),
    ],
)
def test_a_baseline_as_people_save_it(cli, accepted, resave):
    before = cli("check", "in", "--baseline", accepted)
    accepted.write_bytes(resave(accepted.read_text()))
    assert cli("check", "in", "--baseline", accepted) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<<<<<<< HEAD", "isn't JSON (Expecting value: line 1"),
        ("[]", "no baseline"),
        ('{"schema_version": 2}', "its schema_version is 2"),
        ('{"schema_version": 1, "accepted": [{"files": "a"}]}', "entry 1 needs"),
    ],
)
def test_bad_baselines(cli, text, message):
    save({"x": C})
    Path("known.json").write_text(text)
    report = cli("check", "in", "--baseline", "known.json", status=1).decode()
    assert "known.json: " in report and message in report


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("in in/z.spv", "in/z.spv is no folder"),
        ("in/z.spv --baseline known.json", "goes with a folder"),
        ("in --baseline none.json", "none.json: "),
        ("in --baseline known.json -o known.json", "also an input"),
        ("in --write-baseline in/z.spv", "also an input"),
        ("in --write-baseline new.json -o new.json", "another than the report's"),
        ("empty", "no file in empty"),
    ],
)
def test_calls_that_are_refused(cli, accepted, call, message):
    os.mkdir("empty")
    assert message in cli("check", *call.split(), status=1).decode()


@pytest.mark.parametrize("second", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize("first", ["--baseline", "--write-baseline"])
def test_no_baseline_flag_is_lost(cli, accepted, first, second):
    with pytest.raises(SystemExit, match="2"):
        cli("check", "in", first, accepted, second, "other.json")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"x.frag": F}, "no stage to go with it has its stem"),
        ({"x.vert": V}, "no stage to go with it has its stem"),
        ({"x.vert": V, "x.vs": V, "x.frag": F}, "its stem has several of one stage"),
    ],
)
def test_a_stage_that_is_checked_alone_says_why(cli, files, reason):
    save(files)
    lines = cli("check", "in").decode().splitlines()[: len(files)]
    assert all(f"stage was checked alone, since {reason}" in line for line in lines)
