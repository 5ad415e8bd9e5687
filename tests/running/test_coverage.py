"""Coverage by line, branch and function. The counts here were worked out from the sources."""

import pickle
import re
from array import array
from collections import Counter

import glsl
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import spirv

BODY = """
void mark(uint i, uint limit) {
    if (i < limit)
        data[i] += 1u;
}
MAIN {
    uint i = ID.x;
    mark(i, 3u);
    mark(i, 6u);
    if (FAST)
        data[i] += 2u;
    for (uint k = 0u; k < i; k++) {
        if (k == 4u)
            break;
        data[i] += k;
    }
    switch (i) {
    case 5u:
    case 1u:
        data[i] += 3u;
    case 2u:
        data[i] += 4u;
        break;
    case 9u:
        data[i] = 0u;
    }
}"""
GLSL = (
    "layout(local_size_x = 8) in; layout(constant_id = 0) const bool FAST = false;"
    "layout(binding = 0) buffer B { uint data[]; };"
) + BODY.replace("MAIN", "void main()").replace("ID", "gl_GlobalInvocationID")
SLANG = (
    "[vk::constant_id(0)] const bool FAST = false; RWStructuredBuffer<uint> data;"
    + BODY.replace("MAIN", "[numthreads(8, 1, 1)] void main(uint3 ID : SV_DispatchThreadID)")
)
LINES = {3: 16, 4: 9, 7: 8, 10: 8, 11: 0, 12: 30, 13: 25, 15: 22, 17: 8, 20: 2, 22: 3, 25: 0}
BRANCHES = {3: [[9, 7]], 10: [[0, 8]], 12: [[25, 5]], 13: [[3, 22]], 17: [[5, 1, 1, 1, 0]]}
BUILDS = {
    "glslang OpLine": lambda: glsl.shader("comp", GLSL, "-g"),
    "glslang NonSemantic": lambda: glsl.shader("comp", GLSL, "-gV"),
    "Slang OpLine": lambda: glsl.slang("compute", SLANG, "-g1"),
    "Slang NonSemantic": lambda: glsl.slang("compute", SLANG, "-g2"),
}


def counts_of(module, **keywords):
    return spirv.run(module, {(0, 0): bytes(64)}, **keywords).counts


def read(counts):
    """The lines, branches and functions of a tracefile with one source."""
    text = counts.to_lcov()
    assert text.count("SF:") == 1
    lines = {int(a): int(b) for a, b in re.findall(r"^DA:(\d+),(\d+)$", text, re.M)}
    branches = {}
    for line, way, count in re.findall(r"^BRDA:(\d+),\d+,(\d+),(.*)$", text, re.M):
        if way == "0":
            branches.setdefault(int(line), []).append([])
        branches[int(line)][-1].append(None if count == "-" else int(count))
    functions = {name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.*)$", text, re.M)}
    return lines, branches, functions


def doubled(branches):
    return {line: [[2 * n for n in ways] for ways in found] for line, found in branches.items()}


@pytest.mark.parametrize("build", BUILDS)
def test_a_plain_build(build):
    lines, branches, functions = read(counts_of(BUILDS[build]()))
    assert {line: lines[line] for line in LINES} == LINES
    assert (branches, functions) == (BRANCHES, {"main": 8, "mark": 16})


@pytest.mark.parametrize("build", BUILDS)
def test_an_optimised_build_adds_to_a_plain_one(build):
    plain = BUILDS[build]()
    lines, branches, functions = read(counts_of(glsl.optimized(plain)) + counts_of(plain))
    expected = {line: 2 * count for line, count in LINES.items()}
    if "OpLine" in build:  # it can't tell the two copies of `mark` apart, so the busier counts
        expected |= {3: 16 + 8, 4: 9 + 6}
    assert {line: lines[line] for line in LINES} == expected
    assert (branches, functions) == (doubled(BRANCHES), {"main": 16, "mark": 16})


@pytest.mark.parametrize("build", BUILDS)
def test_specialisations_add_up(build):
    module = BUILDS[build]()
    lines, branches, _ = read(counts_of(module) + counts_of(module, specialization={0: True}))
    assert lines[11] == 8 and branches == doubled(BRANCHES) | {10: [[8, 8]]}


def test_a_line_whose_branches_differ_between_builds_keeps_both():
    builds = (
        glsl.compute(f"if ({test}) data[i] = 1;", size=8, flags=("-g",))
        for test in ("i < 3", "i < 3 && data[i] == 0")
    )
    assert read(sum(map(counts_of, builds)))[1] == {3: [[3, 5]] * 3}


def test_a_branch_that_nothing_reaches():
    module = glsl.compute("if (i > 9)\nif (data[i] == 0) data[i] = 1;", size=2, flags=("-g",))
    assert read(counts_of(module))[1] == {3: [[0, 2]], 4: [[None, None]]}


@pytest.mark.parametrize("check", [True, False])
def test_helpers_take_no_way(check):
    """Of 3 by 3 pixels, the quads have 7 helpers from the start, and one more after the demote."""
    body = """color = vec4(dFdx(p.x));
        if (p.x < 1 && p.y < 1) demote;
        if (p.x < 1) color.x = 2;
        if (p.x < 99) color.y = 2;
        switch (int(p.y)) { case 0: color.z = 1; break; case 3: color.z = 2; }
        color.w = dFdy(color.x);"""
    module = glsl.fragment(body, flags=("-g",))
    branches = read(spirv.run(module, size=(3, 3), check=check).counts)[1]
    assert [branches[line] for line in (5, 6, 7)] == [[[2, 6]], [[8, 0]], [[6, 2, 0]]]


@settings(max_examples=25)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=300), st.booleans())
def test_ways_are_those_of_the_same_code_in_python(values, check):
    body = """uint n = data[i];
        while (n > 2) {
            switch (n) { case 7: n -= 3; continue; case 4: case 9: n--; }
            if (n % 3 == 0) break;
            n--;
        }
        data[i] = n;"""
    seen = Counter()
    for n in values:
        while seen.update([(4, n <= 2)]) or n > 2:
            seen[5, {4: 1, 7: 2, 9: 3}.get(n, 0)] += 1
            if n == 7:
                n -= 3
                continue
            n -= n in (4, 9)
            seen[6, n % 3 != 0] += 1
            if n % 3 == 0:
                break
            n -= 1
    module = glsl.compute(body, flags=("-g",))
    result = spirv.run(module, {(0, 0): array("I", values).tobytes()}, len(values), check=check)
    branches = read(result.counts)[1].items()
    assert seen == {(at, w): n for at, (ways,) in branches for w, n in enumerate(ways) if n}


def renamed(module, name):
    editor = spirv.Editor(module)
    editor.set_operand(module.find("OpString")[0], 0, name)
    return editor.build()


def test_a_long_sum_compares_few_modules(monkeypatch):
    small = glsl.compute("data[i] = 1;", flags=("-g",))
    terms = [counts_of(renamed(small, f"{n}.comp")) for n in range(200)] * 3
    looks = []
    for name in ("__eq__", "__hash__"):
        real = getattr(spirv.Module, name)
        monkeypatch.setattr(spirv.Module, name, lambda *a, real=real: looks.append(0) or real(*a))
    total = sum(terms)
    assert len(total) == 200 * len(small) and len(looks) < 10 * len(terms)
    assert total.lines["0.comp", 3] == total.lines["199.comp", 3] == 3
    assert pickle.loads(pickle.dumps(total)).to_lcov() == total.to_lcov()
    assert terms[0].lines["0.comp", 3] == 1


def test_counts_without_lines_or_branches_are_refused():
    with pytest.raises(spirv.Error, match=r"needs source lines.*GLCompute.*-g"):
        (counts_of(BUILDS["glslang OpLine"]()) + counts_of(glsl.compute("data[i] = 1;"))).to_lcov()
    stored = reference.TESTS / "data/stored/version1-analyses.pickle"
    old = pickle.loads(stored.read_bytes())["counts"]
    with pytest.raises(spirv.Error, match="stored without their branches"):
        (old + old).to_lcov()


def test_names_stay_text():
    module = renamed(BUILDS["glslang OpLine"](), "a\nend_of_record\nSF:\x1b")
    editor = spirv.Editor(module)
    for name in module.find("OpName"):
        editor.set_operand(name, 1, "f<a,b>\nDA:1,1")
    lines = counts_of(editor.build()).to_lcov().split("\n")
    assert lines[1] == r"SF:a\nend_of_record\nSF:\x1b" and lines.count("end_of_record") == 1
    assert lines[2:4] == [r"FN:2,f<a;b>\nDA:1;1", r"FN:6,f<a;b>\nDA:1;1#2"]


@pytest.mark.thorough
@pytest.mark.parametrize("build", BUILDS)
def test_genhtml_reads_it(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = BUILDS[build]()
    counts = counts_of(module) + counts_of(glsl.optimized(module))
    (name,) = {file for file, _ in counts.lines}
    (tmp_path / "source").write_text(GLSL + "\n")
    text = counts.to_lcov().replace(f"SF:{name}", "SF:source")
    (tmp_path / "a.info").write_text(text)
    result = reference.run("genhtml", "--branch-coverage", "a.info", "-o", "html")
    totals = re.findall(r"\((\d+) of (\d+) (\w+)\)", result.stdout.decode())
    lines = tuple(re.search(rf"^{key}:(\d+)", text, re.M)[1] for key in ("LH", "LF"))
    assert totals == [(*lines, "lines"), ("2", "2", "functions"), ("11", "13", "branches")]
    assert result.stderr == b""


def test_the_totals_count_the_records_and_line_zero_has_none():
    module = glsl.compute("if (i > 9)\ndata[0] = 1;\ndata[1] = 2;", flags=("-g",))
    editor = spirv.Editor(module)
    editor.set_operand(module.find("OpLine")[-1], 1, 0)
    text = counts_of(editor.build()).to_lcov()
    assert re.findall(r"(?m)^DA:(\d+),0", text) == ["4"] and "DA:0," not in text
    lines = len(re.findall(r"(?m)^DA:", text))
    totals = {"FNF:1", "FNH:1", "BRF:2", "BRH:1", f"LF:{lines}", f"LH:{lines - 1}"}
    assert totals <= set(text.split())


def test_a_call_counts_once_for_each_caller_though_some_never_return():
    thin = "void thin(float x) { if (x > 1) discard; }"
    module = glsl.fragment("thin(p.x); color = vec4(1);", thin)
    counts = spirv.run(module, size=(4, 2)).counts
    (call,) = module.find("OpFunctionCall")
    assert (counts[call], counts[module[module.index(call) + 1]]) == (8, 2)
