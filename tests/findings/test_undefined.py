"""An undefined value is followed wherever it goes, and is a fault only where it has an effect."""

import itertools

import numpy as np
import pytest
from execution.tables import LANES, NOBODY, WIDTHS, Launch, Table, verdict
from glsl import fragment, shader

import spirv

DECLARATIONS = """
layout(binding = 1) buffer Other { uint counter; T narrow[]; };
layout(binding = 2, r32ui) uniform uimage2D picture;
shared T tile[272];
shared uint words[272];
T private_value, private_slots[3];
layout(binding = 3) uniform sampler2D smooth_picture;
layout(buffer_reference) buffer Far { uint value; };
struct Pair { T a; T b; };
T same(T value) { return value; }
void set(out T value, bool does) { if (does) value = T(1); }
T fresh(bool is_set) { T value; if (is_set) value = T(1); return value; }
T fresh_slot(bool is_set, uint at) { T slots[3]; if (is_set) slots[at] = T(1); return slots[at]; }
"""
# Each leaves x undefined in LANE, and 1 in the others.
SOURCES = {
    "variable": "T x; if (i != LANE) x = T(1);",
    "private": "if (i != LANE) private_value = T(1); T x = private_value;",
    "array": "T slots[3]; slots[(i + uint(i == LANE)) % 3] = T(1); T x = slots[i % 3];",
    "private array": "if (i != LANE) private_slots[i % 3] = T(1); T x = private_slots[i % 3];",
    "large array": "T slots[70]; if (i != LANE) slots[69] = T(1); T x = slots[69];",
    "workgroup": "if (i != LANE) tile[local] = T(1); barrier(); T x = tile[local];",
    "out parameter": "T x; set(x, i != LANE);",
    "second call": "T x; for (int n = 0; n < 2; n++) x = fresh(n == 0 || i != LANE);",
    "array in a second call": """T x;
        for (int n = 0; n < 2; n++) x = fresh_slot(n == 0 || i != LANE, i % 3);""",
}
# Each makes y from x.
WAYS = {
    "left operand": "T y = x * T(i + 2 | 1);",
    "right operand": "T y = T(i) - x;",
    "third operand": "T y = T(fma(float(i % 8), 2.0, float(x)));",
    "double": "T y = T(double(x) * 2);",
    "high word": "T y = T(pack64(uvec2(1, x)) >> 32);",
    "condition": "T y = mix(T(3), T(4), x == T(1));",
    "chosen": "T y = mix(T(3), x, i < 9999);",
    "and": "T y = x & T(i < 9999);",
    "or": "T y = x | T(i > 9999);",
    "call": "T y = same(x);",
    "struct": "Pair p = Pair(T(0), x), q = p; T y = q.b;",
    "branch not taken": "T y = x; if (i % 2 != LANE % 2) y = T(1);",
    "loop": "T y = T(0), z = x; for (uint n = 0; n < 2 + i % 2; n++) { y = z; z += T(1); }",
    "array": "T kept[3]; kept[i % 3] = x; T y = kept[i % 3];",
    "workgroup": "tile[local] = x; barrier(); T y = tile[local];",
    "exchange": "atomicExchange(words[local], uint(x)); T y = T(atomicAdd(words[local], 1));",
    "atomic operand": "words[local] = 0; atomicAdd(words[local], uint(x)); T y = T(words[local]);",
    "atomic target": "words[local] = uint(x); atomicAdd(words[local], 1); T y = T(words[local]);",
    "swapped in": """words[local] = 0; atomicCompSwap(words[local], 0, uint(x));
        T y = T(words[local]);""",
    "lookup": "T y = T(textureLod(smooth_picture, vec2(0, x), 0).w);",
    "shuffle": "T y = T(subgroupShuffle(uint(x), gl_SubgroupInvocationID));",
    "shuffle's lane": "T y = T(subgroupShuffle(i, gl_SubgroupInvocationID ^ uint(x) >> 1));",
    "cluster": "T y = T(subgroupClusteredAdd(uint(x), 1));",
    "texel": "T y = T(imageLoad(picture, ivec2(x, 0)).x);",
}
# Each makes a y that doesn't depend on x.
DEAD_ENDS = {
    "overwritten": "T y = x; if (i == LANE) y = T(1);",
    "times zero": "T y = x * T(i > 9999) + T(1);",
    "zero and": "T y = (T(i > 9999) & x) + T(1);",
    "or all ones": "T y = -(x | -T(i < 9999));",
    "false and": "bool a = i > 9999, b = x == T(1); T y = T(!(a && b));",
    "or true": "bool a = i < 9999, b = x == T(1); T y = T(b || a);",
    "not chosen": "T y = mix(x, T(1), i == LANE);",
    "other member": "Pair p = Pair(T(1), x), q = p; T y = q.a;",
    "other element": "T kept[3]; kept[i % 2] = T(1); kept[i % 2 + 1] = x; T y = kept[i % 2];",
    "overwritten element": "tile[local] = x; tile[local] = T(1); T y = tile[local];",
    "not swapped in": """words[local] = 1; atomicCompSwap(words[local], 0, uint(x));
        T y = T(words[local]);""",
    "exchanged away": """words[local] = uint(x); atomicExchange(words[local], 1);
        T y = T(words[local]);""",
    "missing channel": "imageStore(picture, ivec2(i, 0), uvec4(1, x, x, x)); T y = T(1);",
    "inactive": "T y = T(1); if (i != LANE) { if (x == T(1)) narrow[i] = y = x; }",
}
# Each use, and what the message says that the value reaches.
USES = {
    "seen[i] = x;": "a buffer",
    "narrow[i] = x;": "a buffer",
    "atomicAdd(counter, uint(x));": "a buffer",
    "atomicCompSwap(counter, uint(x), 5);": "a buffer",
    "if (x == T(1)) seen[i] = 1;": "a branch",
    "switch (uint(x)) { case 1: seen[i] = 1; }": "a branch",
    "seen[i] = narrow[uint(x)];": "an address",
    "private_slots[uint(x)] = T(1);": "an address",
    "seen[i] = Far(4080ul + 16ul * x).value;": "an address",
    "seen[i] = Far(pack64(uvec2(4096, x - T(1)))).value;": "an address",
    "seen[i] = pack64(uvec2(1, x));": "a buffer",
    "imageStore(picture, ivec2(i, 0), uvec4(x));": "an image",
    "imageStore(picture, ivec2(i, x), uvec4(1));": "an address",
    "imageAtomicAdd(picture, ivec2(i, x), 1);": "an address",
    "seen[i] = subgroupBallot(x == T(1)).x;": "",
}
UNSET = SOURCES["variable"]
CASES = [f"{source} seen[i] = x;" for source in SOURCES.values()]
CASES += [f"{UNSET} {way} seen[i] = y;" for way in [*WAYS.values(), *DEAD_ENDS.values()]]
CASES += [f"{UNSET} {use}" for use in USES]
TABLE = Table(CASES, DECLARATIONS, ["LANE"])


def run(case, type, launch, lane, **keywords):
    resources = {"Other": bytes(8 + 8 * launch.count), "picture": np.zeros((2, 600), "u4")}
    resources |= {"smooth_picture": np.ones((2, 2, 4), "f4"), 4096: bytes(4)}
    return TABLE.run(case, launch, resources, type, LANE=lane, **keywords)


def lanes_for(type):
    """The widths share the lanes out between them."""
    return LANES[list(WIDTHS).index(type) :: len(WIDTHS)]


def check_fault_and_twin(case, type, lanes):
    for launch, lane in lanes:
        fault = run(case, type, launch, lane)
        assert verdict(fault) == ("undefined value", lane), (type, launch)
    assert verdict(run(case, type, launch, NOBODY)) is None
    return str(fault)


@pytest.mark.parametrize("source", SOURCES)
def test_memory_starts_unwritten_in_every_batch_and_call(source):
    for type in WIDTHS:
        lanes = LANES if type == "uint" else lanes_for(type)
        message = check_fault_and_twin(f"{SOURCES[source]} seen[i] = x;", type, lanes)
        assert "memory that nothing has written" in message


@pytest.mark.parametrize("source", ["array", "private array", "large array", "workgroup"])
def test_without_checks_nothing_is_left_from_an_earlier_batch(source):
    case, launch = f"{SOURCES[source]} seen[i] = x;", Launch(48, 12)
    for lane in launch.lanes:
        assert run(case, "uint", launch, lane, check=False)["Seen"][lane] == 0


@pytest.mark.parametrize("way", WAYS)
def test_it_spreads(way):
    for type in WIDTHS:
        message = check_fault_and_twin(f"{UNSET} {WAYS[way]} seen[i] = y;", type, lanes_for(type))
        assert "'x'" in message


@pytest.mark.parametrize("way", DEAD_ENDS)
def test_it_doesnt_spread_to_what_it_cant_change(way):
    for type in WIDTHS:
        for launch, lane in lanes_for(type):
            result = run(f"{UNSET} {DEAD_ENDS[way]} seen[i] = y;", type, launch, lane)
            assert verdict(result) is None and set(result["Seen"]) == {1}, (type, launch)


@pytest.mark.parametrize("use", USES)
def test_it_is_a_fault_where_it_has_an_effect(use):
    for type in WIDTHS:
        message = check_fault_and_twin(f"{UNSET} {use}", type, lanes_for(type))
        assert f"reaches {USES[use]}" in message


# Each with a right operand that is too much, one that is just allowed, and words of the message.
OPERATIONS = {
    "T(9) / b": (0, 1, "a division by zero"),
    "T(9) % b": (0, 1, "a division by zero"),
    "T(i) << b": ("WIDTH", "WIDTH - 1", "shift"),
    "T(i) >> b": ("WIDTH", "WIDTH - 1", "shift"),
    "int(i) / int(b)": (0, 1, "a division by zero"),
    "int64_t(i) % int64_t(b)": (0, 1, "a division by zero"),
    "int(i) >> b": (32, 31, "shift"),
    "bitfieldExtract(i, int(b), 4)": (29, 28, ""),
    "bitfieldExtract(int(i), 4, int(b))": (29, 28, ""),
    "bitfieldInsert(i, 1u, int(b), 0)": (33, 31, ""),
    "bitfieldInsert(i, 1u, 1, int(b))": (32, 31, ""),
}
# How the operand comes about: in one lane, alike in all of them as they run, or as a constant.
OPERANDS = [
    "T b = T(i == LANE ? B : 1);",
    "T b = T(0); while (b != T(B)) b++;",
    "T b = T(B);",
]
ARITHMETIC = Table(
    [f"{b} seen[i] = uint64_t({text});" for text in OPERATIONS for b in OPERANDS],
    constants=["LANE", "B"],
)


@pytest.mark.parametrize("text", OPERATIONS)
def test_operands_outside_an_operations_range(text):
    lanes = itertools.cycle(LANES)
    for (type, dtype), operand in itertools.product(WIDTHS.items(), OPERANDS):
        *limits, words = OPERATIONS[text]
        width = np.dtype(dtype).itemsize * 8
        bad, good = ({"WIDTH": width, "WIDTH - 1": width - 1}.get(b, b) for b in limits)
        case, (launch, lane) = f"{operand} seen[i] = uint64_t({text});", next(lanes)
        fault = ARITHMETIC.run(case, launch, type=type, LANE=lane, B=bad)
        assert verdict(fault) == ("undefined value", lane * ("LANE" in operand)), (type, operand)
        assert words in str(fault).splitlines()[0]
        assert verdict(ARITHMETIC.run(case, launch, type=type, LANE=lane, B=good)) is None


# Each with the first invocation that gets an undefined value, if lane 5 has none.
ACROSS_LANES = {
    "subgroupAdd(x)": 0,
    "subgroupInclusiveAdd(x)": 5,
    "subgroupExclusiveAdd(x)": 6,
    "subgroupClusteredMax(x, 4)": 4,
    "subgroupShuffleXor(x, 2)": 7,
    "subgroupBroadcast(x, 5)": 0,
    "subgroupBroadcast(x, 4)": None,
    "i == 5 ? 0 : subgroupAdd(x)": None,
    "i == 5 ? 0 : subgroupShuffleXor(i, 2)": 7,
    "subgroupShuffleDown(i, 1)": 31,
    "subgroupShuffleUp(i, 1)": 0,
}
SUBGROUPS = Table([f"{UNSET} seen[i] = {text};" for text in ACROSS_LANES], constants=["LANE"])


@pytest.mark.parametrize(("text", "lane"), ACROSS_LANES.items())
def test_it_spreads_to_the_lanes_that_read_it(text, lane):
    outcome = SUBGROUPS.run(f"{UNSET} seen[i] = {text};", Launch(64, 1), LANE=5)
    assert verdict(outcome) == (None if lane is None else ("undefined value", lane))


ZEROED = "seen[i] = zeroed[local] + (i == LANE ? plain[local] : T(0)); zeroed[local] = T(9);"
INITIALIZED = Table(
    [ZEROED],
    "shared T plain[272]; shared T zeroed[272] = {};",
    ["LANE"],
    ["EXT_null_initializer"],
)


@pytest.mark.parametrize("type", ["uint8_t", "uint"])
def test_an_initializer_defines_only_its_variable_in_each_workgroup(type):
    for launch, lane in LANES:
        assert verdict(INITIALIZED.run(ZEROED, launch, type=type, LANE=lane))[1] == lane
        for check in True, False:
            result = INITIALIZED.run(ZEROED, launch, type=type, check=check, LANE=NOBODY)
            assert not result["Seen"].any()


def test_an_output_is_checked_in_pixels_and_not_in_helpers():
    module = fragment(
        "float x = float(1 / int(p != at)); color = vec4(0, 0, x, 0);",
        "layout(push_constant) uniform P { vec2 at; };",
    )
    for x, y in (0, 0), (17, 3), (34, 18):
        with pytest.raises(spirv.ExecutionError, match="reaches an output 'color'") as raised:
            spirv.run(module, size=(35, 19), push={"at": (x + 0.5, y + 0.5)})
        assert raised.value.invocation == (x, y)
    assert spirv.run(module, size=(35, 19), push={"at": (35.5, 18.5)}).outputs[0][..., 2].all()


def test_a_vertex_is_named_by_its_row():
    text = "void main() { float x; if (gl_VertexIndex != 300) x = 1; gl_Position = vec4(x); }"
    assert spirv.run(shader("vert", text), size=300).outputs["gl_Position"].all()
    with pytest.raises(spirv.ExecutionError, match="undefined value") as raised:
        spirv.run(shader("vert", text), size=301)
    assert raised.value.invocation == (300,)


@pytest.mark.parametrize("name", ["dFdxFine", "dFdyCoarse"])
def test_it_spreads_to_a_derivative(name):
    module = fragment(f"float x; if (p.y < 2) x = p.x; color = vec4({name}(x));")
    assert spirv.run(module, size=(2, 2)).outputs[0].shape == (2, 2, 4)
    with pytest.raises(spirv.ExecutionError, match=r"\(0, 2\): 'x'"):
        spirv.run(module, size=(2, 4))
