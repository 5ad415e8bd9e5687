"""Reports, warnings, and ignoring one alarm without losing the others."""

import pickle
import warnings

import numpy as np
import pytest
from execution.tables import Launch, Table, verdict
from glsl import compute, fragment

import spirv

# Line 1 has the declarations, and line 2 opens main.
MANY = compute(
    """uint unset;
    data[i] = outer(float(i & 1));
    data[i + 1000] = 1;
    if (i >= 60) data[i] = unset;
    tile = i;
    if (i < 10) barrier();""",
    """shared uint tile; uint inner(float x) { return floatBitsToUint(x / x); } \
    uint outer(float x) { return inner(x); }""",
    size=64,
    flags=("-g",),
)
FOUND = [
    ("nan", "warning", 1, (0, 0, 0), 320),
    ("out of bounds", "error", 5, (0, 0, 0), 640),
    ("undefined value", "error", 6, (60, 0, 0), 580),
    ("data race", "error", 7, (1, 0, 0), 630),
    ("divergent barrier", "error", 8, (0, 0, 0), 10),
]


def run(check="report", **keywords):
    return spirv.run(MANY, {"D": np.zeros(640, "u4")}, 10, check=check, **keywords)


def summary(problems):
    return [(p.kind, p.severity, p.location.line, p.invocation, p.count) for p in problems]


def test_a_report_has_each_finding_once_in_the_order_first_seen():
    with warnings.catch_warnings(action="error"):
        problems = run().problems
    assert summary(problems) == FOUND
    assert [call.opname for call in problems[0].calls] == ["OpFunctionCall"] * 2
    assert [MANY.location(call).line for call in problems[0].calls] == [1, 4]
    assert "called from test.comp:4: data[i] = outer(" in str(problems[0])
    assert str(problems[1]).startswith("test.comp:5: error: out of bounds in invocation (0, 0, 0)")
    assert isinstance(problems[0], spirv.Problem) and problems[1].calls == ()
    assert summary(pickle.loads(pickle.dumps(problems))) == FOUND


@pytest.mark.parametrize("at", range(len(FOUND)))
def test_each_can_be_ignored_alone(at):
    kind, _, line, *_ = FOUND[at]
    for word in (kind, [f"test.comp:{line}"], {f"some\\folder\\test.comp:{line}", "test.comp:99"}):
        assert summary(run(ignore=word).problems) == FOUND[:at] + FOUND[at + 1 :]
    assert summary(run(ignore=[f"est.comp:{line}"]).problems) == FOUND


def test_a_check_stops_at_the_first_error_that_isnt_ignored_and_says_how_to_ignore_it():
    ignored = []
    for kind, _, line, invocation, _ in FOUND[1:]:
        with pytest.raises(spirv.ExecutionError) as raised:
            run(True, ignore=ignored)
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.finding.kind, error.finding.invocation) == (error.kind, invocation)
        assert str(error).endswith(
            f'ignore=["{kind}"], or ignore=["test.comp:{line}"] for this line'
        )
        ignored.append(kind)
    with pytest.warns(spirv.ShaderWarning, match="makes a NaN") as caught:
        result = run(True, ignore=ignored)
    assert [warning.message.finding for warning in caught] == result.problems
    assert (summary(result.problems), caught[0].filename) == (FOUND[:1], __file__)
    assert run(False).problems == []


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"ignore": ["data-race"]}, spirv.Error, "data race"),
        ({"ignore": "nothing like it"}, spirv.Error, "there are out of bounds"),
        ({"ignore": "step limit"}, spirv.Error, "can't be ignored"),
        ({"ignore": [3]}, TypeError, "kinds, rules"),
        ({"check": "warn"}, TypeError, "report"),
        ({"relaxed_precision": 10}, spirv.Error, "16 or 32"),
        ({"flush_denormals": "no"}, TypeError, "True or False"),
        ({"max_steps": 5}, spirv.ExecutionError, "step limit"),
        ({"engine": "vulkan"}, spirv.Error, "no findings"),
    ],
)
def test_what_still_raises(keywords, error, words):
    with pytest.raises(error, match=words):
        run(**keywords)


def test_a_report_that_meets_the_step_limit_still_tells_what_it_had_found():
    endless = compute("data[i + 9] = 1;\nwhile (data[i] < 99) {}", flags=("-g",))
    with pytest.raises(spirv.ExecutionError, match="step limit") as raised:
        spirv.run(endless, {"D": [0]}, check="report", max_steps=999)
    (note,) = raised.value.__notes__
    assert note.startswith("Before that, the run found:\ntest.comp:3: error: out of bounds")
    with pytest.raises(spirv.ExecutionError, match="step limit") as raised:
        spirv.run(endless, {"D": [0] * 10}, check="report", max_steps=999)
    assert not hasattr(raised.value, "__notes__")


def test_a_million_faulty_invocations_make_one_finding():
    module = compute("for (int n = 0; n < 2; n++) data[i + 1] = uvec2(i);", size=256, kind="uvec2")
    (finding,) = spirv.run(module, {"D": bytes(8)}, 4096, check="report").problems
    assert finding.count == 1 << 20


def test_a_call_reports_and_warns_too():
    module = fragment("color = vec4(root(p.x));", "float root(float x) { return sqrt(x); }")
    values, (finding,) = spirv.call(module, "root", [[4, -1], [-1, 9]], check="report")
    assert (values[1, 1], finding.invocation, finding.count) == (3, (0, 1), 2)
    with pytest.warns(spirv.ShaderWarning, match="root of a negative"):
        spirv.call(module, "root", -1)
    (finding,) = spirv.call(module, "root", -1, check="report", ignore=finding.rule)[1]
    assert finding.kind == "nan"


def test_the_first_infinity_of_a_trace():
    trace = spirv.run(fragment("color = vec4(1 / (p.x - 1.5));"), size=2, trace=1).trace
    assert (trace.first_inf().instruction.opname, trace.first_nan()) == ("OpFDiv", None)


# With its rule ignored, each is clean unless USED is 1. `last` is the last lane of a workgroup.
USE = "if (USED == 1 || !last) seen[i] = x;"
RULES = {
    f"uint x = tile[local + 1]; {USE}": ("unused read", "out of bounds"),
    f"uint x = tiles[local + 1][1]; {USE}": ("unused read", "out of bounds"),
    f"uint x = Far(4096ul + 4 * local + 4).word; {USE}": ("unused read", "out of bounds"),
    f"uint x = imageLoad(line, int(local + 1)).x; {USE}": ("unused read", "out of bounds"),
    f"uint x = tile[local + 1]; seen[i] = mix(x, 0u, last && USED == 0); {USE}": (
        "unused read",
        "out of bounds",
    ),
    f"if (local == 0) tile[0] = 7; uint x = tile[last ? 0 : local]; {USE}": (
        "unused read",
        "data race",
    ),
    f"uint x = tile[last ? 0 : local]; if (local == 0) tile[0] = 7; {USE}": (
        "unused read",
        "data race",
    ),
    f"uint x = words[last ? 0 : i]; if (i == 0) words[0] += 7; {USE}": ("unused read", "data race"),
    "tile[0] = last && USED == 1 ? 6 : 5;": ("same-value store", "data race"),
    "words[0] = i == 575 && USED == 1 ? 6 : 5; seen[i] = words[0];": (
        "same-value store",
        "data race",
    ),
    "seen[i] = tile[0]; if (last) tile[0] = USED;": ("same-value store", "data race"),
    "if (local == 0) tile[0] = USED; seen[i] = tile[0];": ("same-value store", "data race"),
    "imageStore(line, 0, uvec4(last && USED == 1));": ("same-value store", "data race"),
    """uint old; do old = words[0]; while (atomicCompSwap(words[0], old, old + 1) != old);
    if (USED == 1 && last) words[0] = 0;""": ("read beside atomic", "data race"),
}
START = "bool last = local == 47; tile[local] = tiles[local][1] = 0; barrier();"
TABLE = Table(
    [START + case for case in RULES],
    """shared uint tile[48], tiles[48][2]; layout(binding = 1) buffer Words { uint words[]; };
    layout(binding = 2, r32ui) uniform uimage1D line;
    layout(buffer_reference, buffer_reference_align = 4) buffer Far { uint word; };""",
    ["USED"],
)


@pytest.mark.parametrize("case", RULES, ids=range(len(RULES)))
def test_a_harmless_rule_is_ignored_and_its_harmful_twin_isnt(case):
    rule, kind = RULES[case]
    given = {"Words": np.zeros(576, "u4"), "line": np.zeros(48, "u4"), 4096: bytes(192)}

    def run(**keywords):
        return TABLE.run(START + case, Launch(48, 12), given, **keywords)

    assert verdict(fault := run(USED=0))[0] == kind and f'ignore=["{rule}"]' in str(fault)
    assert verdict(result := run(USED=0, ignore=rule)) is None
    assert result["Words"][0] == run(USED=0, ignore=kind)["Words"][0]
    assert verdict(run(USED=1, ignore=rule))[0] == kind
    assert {p.kind for p in run(USED=1, ignore=rule, check="report").problems} == {kind}


ZEROING = "if (IS_WRITTEN == 1) M[i] = T(0); memoryBarrier(); barrier(); memoryBarrier();"
ZEROINGS = Table(
    [
        (ZEROING + race).replace("M[", f"{memory}[")
        for memory in ("tile", "stored")
        for race in ("M[i] = T(0); seen[i] = M[15 - i];", "seen[i] = M[15 - i]; M[i] = T(0);")
    ],
    "shared T tile[16]; layout(binding = 1) buffer Stored { T stored[]; };",
    ["IS_WRITTEN"],
)


@pytest.mark.parametrize("type", ["uint", "uint16_t"])
@pytest.mark.parametrize("case", ZEROINGS.cases, ids=range(4))
def test_a_zero_stored_to_unwritten_memory_is_a_change(case, type):
    for is_written, rule in enumerate(["data race", "same-value store"]):
        given = {"Stored": spirv.Buffer(64)}
        result = ZEROINGS.run(
            case, Launch(16, 1), given, type, IS_WRITTEN=is_written, check="report"
        )
        assert {p.rule for p in result.problems if p.kind == "data race"} == {rule}
