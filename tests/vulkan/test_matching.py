"""A case for each rule of matching, beside its harmless twin. The layer confirms the errors."""

import pytest
from sketches import sketch, slot

import spirv

UNWRITTEN, TYPES, DECORATIONS = "OpEntryPoint-08743", "OpEntryPoint-07754", "OpVariable-08746"


def placed(storage, variables):
    """`vec2 1.2` is at location 1, component 2."""
    for name, variable in zip("abcd", filter(None, variables.split(", ")), strict=False):
        *unused, type, place = variable.split()
        location, _, component = place.partition(".")
        flat = ", Flat" * (storage == "Input")
        notes = f"Location {location}, Component {component}" if component else f"Location {place}"
        yield " ".join([*unused, storage, type, name, notes + flat])


def linked(outputs, inputs):
    return spirv.pipeline(
        sketch("Vertex", *placed("Output", outputs)), sketch("Fragment", *placed("Input", inputs))
    )


def rules_of(pipeline):
    """A warning's is in brackets."""
    rules = [(p.severity, p.rule.split("-", 2)[-1]) for p in pipeline.problems]
    return [rule if severity == "error" else f"({rule})" for severity, rule in rules]


UNREAD = "(unread output)"
LINKS = [
    ("vec4 0", "vec4 0", []),
    ("vec4 0", "vec4 1", [UNWRITTEN, UNREAD]),
    ("vec4 0", "unused vec4 0", [UNREAD]),
    ("unused vec4 0", "vec4 0", ["(unwritten output)"]),
    ("unused vec4 0", "unused vec4 0", [UNREAD]),
    ("float 0, float 1, float 2", "float 1", [UNREAD, UNREAD]),
    ("float 1", "float 0, float 1, float 2", [UNWRITTEN, UNWRITTEN]),
    # Components.
    ("vec3 0", "vec2 0", []),
    ("vec2 0", "vec3 0", [UNWRITTEN]),
    ("vec3 0", "ivec2 0", [TYPES]),
    ("vec2 0.2", "vec2 0.2", []),
    ("vec2 0.2", "vec2 0.1", [UNWRITTEN]),
    ("vec3 0", "float 0.3", [UNWRITTEN, UNREAD]),
    ("float 0.3", "float 1", [UNWRITTEN, UNREAD]),
    ("float 1", "float 0.1", [UNWRITTEN, UNREAD]),
    ("vec3 0", "float 0.2", [f"({TYPES})"]),
    ("vec3 0", "vec2 0.1", [f"({TYPES})"]),
    ("float 0, float 0.1", "vec2 0", [f"({TYPES})"]),
    ("vec3 0", "int 0.2", [TYPES]),
    # A double takes two components, and more than two of them take two locations.
    ("double 0, float 0.2", "double 0, float 0.2", []),
    ("double 0", "float 0.1", [TYPES]),
    ("double 0", "float 0.2", [UNWRITTEN, UNREAD]),
    ("float 0", "double 0", [UNWRITTEN]),
    ("dvec2 0", "double 0.2", [f"({TYPES})"]),
    ("dvec3 0", "float 1.1", [TYPES]),
    ("dvec3 0", "float 1.2", [UNWRITTEN, UNREAD]),
    ("dvec3[2] 0", "float 1.2", [UNWRITTEN, UNREAD]),
    ("dvec3[2] 0", "float 3.1", [TYPES]),
    ("dvec2[2] 0", "float 1.3", [TYPES]),
    # Arrays, matrices and structs.
    ("mat2x3 0", "mat2x3 0", []),
    ("mat2x3 0", "float 1.2", [TYPES]),
    ("mat3x2 0", "float 1.2", [UNWRITTEN, UNREAD]),
    ("mat2 0", "vec2 2", [UNWRITTEN, UNREAD]),
    ("float[2] 0.1", "float[2] 0.1", []),
    ("float[2] 0", "float[3] 0", [UNWRITTEN]),
    ("float[3] 0", "float[2] 0", [TYPES]),
    ("float[3] 0", "float[2] 1", [TYPES]),
    ("{float,vec2} 0", "{float,vec2} 0", []),
    ("{float,vec2}[2] 0", "{float,vec2}[2] 0", []),
]


@pytest.mark.parametrize(("outputs", "inputs", "rules"), LINKS)
def test_outputs_and_inputs(outputs, inputs, rules):
    assert rules_of(linked(outputs, inputs)) == rules


@pytest.mark.thorough
def test_the_layer_complains_where_we_see_an_error(layer):
    differing = [
        (outputs, inputs)
        for outputs, inputs, rules in LINKS
        if any("(" not in rule for rule in rules) != bool(layer(linked(outputs, inputs)))
    ]
    # The specification asks for equal types, but the layer compares only components.
    assert differing == [
        ("mat2x3 0", "float 1.2"),
        ("float[3] 0", "float[2] 0"),
        ("float[3] 0", "float[2] 1"),
    ]


def stages(names):
    models = {
        "V": "Vertex", "C": "TessellationControl", "E": "TessellationEvaluation", "G": "Geometry",
        "F": "Fragment", "T": "TaskEXT", "M": "MeshEXT", "K": "GLCompute", "R": "RayGenerationKHR",
        "S": "MissKHR", "N": "TaskNV",
    }  # fmt: skip
    return [sketch(models[letter]) for letter in names]


@pytest.mark.parametrize(
    ("names", "problems"),
    [
        *((names, []) for names in ("F", "C", "VF", "FECV", "FGV", "TMF", "MF", "RSS")),
        ("VK", ["pStages-06896: the vertex stage and the compute stage can't be in one pipeline"]),
        ("VRS", ["stage-06899: the ray generation stage and the vertex stage can't be in one"]),
        ("KFV", ["pStages-06896: the vertex stage and the compute stage can't be in one"]),
        ("KRS", ["stage-06899: the ray generation stage and the compute stage can't be in one"]),
        ("NM", ["TaskNV-07063: the task stage and the mesh stage mix NV and EXT"]),
        ("KK", ["stage-00701: the compute stage and the compute stage can't be in one pipeline"]),
        ("VVFF", ["stage-06897: the pipeline has two vertex", "stage-06897: the pipeline has two"]),
        ("VMF", ["pStages-02095: the vertex stage and the mesh stage can't be in one pipeline"]),
        ("VCF", ["pStages-00729: the tessellation control stage needs a tessellation evaluation"]),
        ("VE", ["pStages-00730: the tessellation evaluation stage needs a tessellation control s"]),
        ("TF", ["stage-02096: the task stage needs a mesh stage"]),
        ("GF", ["stage-02096: the geometry stage needs a vertex stage before it"]),
    ],
)
def test_which_stages_go_together(names, problems):
    found = [
        f"{p.rule.split('-', 2)[2]}: {p.message}" for p in spirv.pipeline(*stages(names)).problems
    ]
    assert len(found) == len(problems) and all(map(str.startswith, found, problems)), found


def said(*stages):
    """Each problem, after the name of what it blames."""
    return [
        f"{p.instruction.opname[2:]}, {p.severity}: {p.message}"
        for p in spirv.pipeline(*stages).problems
    ]


def test_stages_that_dont_go_together_arent_matched():
    assert len(said(sketch("Geometry"), sketch("Fragment", "Input float a Location 0"))) == 1


@pytest.mark.parametrize(
    ("earlier", "later", "flag", "whole"),
    [
        ("TessellationControl", "TessellationEvaluation", "Patch", "patch"),
        ("MeshEXT", "Fragment", "PerPrimitiveEXT", "primitive"),
    ],
)
def test_both_sides_are_for_a_whole_patch_or_primitive(earlier, later, flag, whole):
    def messages(is_output, is_input):
        output = "float" if is_output and flag == "Patch" else "float[3]"
        input = "float[3]" if not is_input and flag == "Patch" else "float"
        return said(
            *stages("V" * (flag == "Patch")),
            sketch(earlier, f"Output {output} a Location 0" + f", {flag}" * is_output),
            sketch(later, f"Input {input} a Location 0" + f", {flag}" * is_input),
        )

    assert messages(True, True) == messages(False, False) == []
    assert f"0) is not for a whole {whole}, unlike the" in "".join(messages(True, False))
    assert f"0) is for a whole {whole}, unlike the" in "".join(messages(False, True))


def test_the_words_of_each_mismatch():
    outputs = placed("Output", "vec2 0, vec2 1, unused float 2, float 3.1")
    inputs = placed("Input", "vec3 0, float 1.1, float 2, float 4")
    start, other = "the fragment stage's input", "the vertex stage's output"
    assert said(sketch("Vertex", *outputs), sketch("Fragment", *inputs)) == [
        f"Variable, error: {start} 'a' (vec3, location 0) has components that are missing from "
        f"{other} 'a' (vec2, location 0)",
        f"Variable, error: {start} 'd' (float, location 4) isn't written by the vertex stage",
        f"Variable, warning: {start} 'b' (float, location 1, component 1) lines up only by its "
        f"components with {other} 'b' (vec2, location 1)",
        f"Variable, warning: {start} 'c' (float, location 2) is read, but no code writes "
        f"{other} 'c' (float, location 2)",
        f"Variable, warning: {other} 'd' (float, location 3, component 1) isn't read by the "
        "fragment stage",
    ]


def test_built_ins_take_no_part():
    vertex = sketch("Vertex", "Output vec4 p BuiltIn Position")
    assert said(vertex, sketch("Fragment", "Input vec4 c BuiltIn FragCoord")) == []


def test_each_slot_is_checked():
    vertex = sketch(
        "Vertex",
        f"UniformConstant texture alone {slot(0)}",
        f"Uniform {{float@0}} same {slot(1)}",
        f"UniformConstant texture image {slot(2)}",
        f"UniformConstant image other {slot(3, 1)}",
    )
    fragment = sketch(
        "Fragment",
        f"Uniform {{float@0}} same {slot(1)}",
        f"UniformConstant Sampler sampler {slot(2)}",
        f"UniformConstant image stored {slot(2)}",
        f"UniformConstant texture last {slot(3, 1)}",
        "UniformConstant texture lost",
        name="paint",
    )
    assert said(vertex, fragment) == [
        "Variable, error: the fragment stage 'paint''s 'lost' has no binding",
        "Variable, error: set 0, binding 2 is a SAMPLED_IMAGE for the vertex stage's 'image', "
        "and a STORAGE_IMAGE for the fragment stage 'paint''s 'stored'",
        "Variable, error: set 1, binding 3 is a STORAGE_IMAGE for the vertex stage's 'other', "
        "and a SAMPLED_IMAGE for the fragment stage 'paint''s 'last'",
    ]


@pytest.mark.parametrize(
    ("model", "kind"),
    [("Vertex", "Graphics"), ("GLCompute", "Compute"), ("MissKHR", "RayTracing")],
)
def test_each_kind_of_pipeline_has_its_rule_for_a_slot(model, kind):
    both = (f"UniformConstant {type} {type} {slot(0)}" for type in ("texture", "image"))
    (problem,) = spirv.pipeline(sketch(model, *both)).problems
    assert problem.rule.startswith(f"VUID-Vk{kind}Pipeline") and "layout-07990" in problem.rule


@pytest.mark.parametrize("storage", ["Uniform", "PushConstant"])
@pytest.mark.parametrize(
    ("other", "differs"),
    [
        ("{float@0,mat2:16@16,{int@0}@48}", False),
        ("{float@0}", False),
        ("{int@0,mat2:16@16,{float@0}@48}", True),
        ("{float@4,mat2:16@16,{int@0}@48}", True),
        ("{float@0,mat2:16r@16,{int@0}@48}", True),
        ("{float@0,mat2:16@16,{int@4}@48}", True),
    ],
)
def test_a_block_that_stages_share(storage, other, differs):
    first = "{float@0,mat2:16@16,{int@0}@48}"
    notes, place = (slot(2), "set 0, binding 2") if storage == "Uniform" else ("", "the push con")
    types = {"Vertex": first, "Geometry": first, "Fragment": other}
    found = said(*(sketch(model, f"{storage} {type} u {notes}") for model, type in types.items()))
    assert [line.startswith(f"Variable, warning: {place}") for line in found] == [True] * differs


def test_one_stage_may_see_a_buffer_in_two_ways():
    views = (f"StorageBuffer {{{type}@0}} {type} {slot(0)}" for type in ("int", "float"))
    assert said(sketch("GLCompute", *views)) == []


@pytest.mark.parametrize(
    ("spec_id", "constant", "message"),
    [
        (1, "<int> 2", None),
        (2, "<int> 3", None),
        (1, "<int> 3", "int  = 3"),
        (1, "<uint> 2", "uint  = 2"),
    ],
)
def test_a_constant_that_stages_share(spec_id, constant, message):
    def stage(model, spec_id, constant):
        notes = f"OpDecorate %n SpecId {spec_id}"
        return sketch(model, notes=notes, globals=f"%n = OpSpecConstant {constant}")

    start = "SpecConstant, warning: SpecId 1 is int  = 2 in the vertex stage, and"
    assert said(stage("Vertex", 1, "<int> 2"), stage("Fragment", spec_id, constant)) == (
        [f"{start} {message} in the fragment stage"] if message else []
    )


@pytest.mark.parametrize(
    ("sender", "sent", "receiver", "received"),
    [
        ("RayGenerationKHR", "RayPayloadKHR", "MissKHR", "IncomingRayPayloadKHR"),
        ("RayGenerationKHR", "CallableDataKHR", "CallableKHR", "IncomingCallableDataKHR"),
        ("TaskEXT", "TaskPayloadWorkgroupEXT", "MeshEXT", "TaskPayloadWorkgroupEXT"),
    ],
)
def test_a_payload_has_the_type_of_one_that_is_sent(sender, sent, receiver, received):
    def warnings(type, *types):
        payloads = (f"{sent} {type} p{n}" for n, type in enumerate(types))
        taker = sketch(receiver, "Private int idle", f"{received} {type} taken")
        return said(sketch(sender, "Private int idle", *payloads), taker)

    assert warnings("vec2") == warnings("vec2", "vec2") == warnings("vec2", "{vec2}") == []
    assert len(warnings("vec2", "{vec2,int}")) == len(warnings("int", "vec2")) == 1
    assert warnings("vec2", "int", "vec4")[0].endswith(
        "'s payload 'taken' (vec2, 8 bytes) isn't of the type of the {0} stage's 'p0' (int, 4 "
        "bytes) or the {0} stage's 'p1' (vec4, 16 bytes)".format(
            "task" if sender == "TaskEXT" else "ray generation"
        )
    )


def rays(model, taken="", *sent):
    variables = [f"IncomingRayPayloadKHR {taken} taken"] * bool(taken)
    return sketch(model, *variables, *(f"RayPayloadKHR {type} {type}s" for type in sent))


def test_a_ray_that_is_traced_fits_some_stage():
    start, hit = rays("RayGenerationKHR", "", "vec3"), rays("ClosestHitKHR", "vec3", "float")
    assert said(start, hit, rays("MissKHR", "vec3")) == [
        "Variable, warning: the closest-hit stage's payload 'floats' (float, 4 bytes) isn't of the "
        "type of the closest-hit stage's 'taken' (vec3, 12 bytes) or the miss stage's 'taken' "
        "(vec3, 12 bytes)"
    ]
    assert said(start, hit, rays("MissKHR", "float")) == said(start, hit, rays("MissKHR")) == []
    idle = sketch("RayGenerationKHR", "RayPayloadKHR vec3 a", "unused RayPayloadKHR int b")
    assert said(idle, rays("MissKHR", "vec3")) == []


def test_a_part_of_a_ray_tracing_pipeline_may_have_any_payloads():
    hit = rays("ClosestHitKHR", "vec3", "float")
    assert said(hit) == said(hit, rays("MissKHR", "vec3")) == []
    assert said(rays("RayGenerationKHR", "", "vec3")) == []


PATCH, SHAPE = "OutputVertices 3", "Triangles"
MODES = [
    (PATCH, SHAPE, "Triangles", []),
    (SHAPE, PATCH, "Triangles", []),
    (f"{PATCH}, Quads", f"{PATCH}, Quads", "Triangles", []),
    (PATCH, "Isolines", "InputLines", []),
    (PATCH, "Isolines, PointMode", "InputPoints", []),
    (PATCH, "", "Triangles", ["pStages-00732"]),
    (f"{PATCH}, Quads", SHAPE, "Triangles", ["pStages-00733"]),
    ("", SHAPE, "Triangles", ["pStages-00734"]),
    (PATCH, f"{SHAPE}, OutputVertices 4", "Triangles", ["pStages-00735"]),
    (PATCH, SHAPE, "InputLines", ["pStages-00739"]),
    (PATCH, "Isolines", "Triangles", ["pStages-00739"]),
    (PATCH, f"{SHAPE}, PointMode", "Triangles", ["pStages-00739"]),
    (PATCH, f"{SHAPE}, Xfb", "Triangles", ["pStages-02318"]),
    (f"{PATCH}, VertexOrderCw", f"{SHAPE}, VertexOrderCcw", "Triangles", ["(different modes)"]),
    (
        f"{PATCH}, SpacingEqual",
        f"{SHAPE}, SpacingFractionalOdd",
        "Triangles",
        ["(different modes)"],
    ),
]


def tessellated(control, evaluation, geometry):
    capabilities = "TransformFeedback" * ("Xfb" in evaluation)
    return spirv.pipeline(
        *stages("VF"),
        sketch("TessellationControl", modes=control),
        sketch("TessellationEvaluation", modes=evaluation, capabilities=capabilities),
        sketch("Geometry", modes=f"{geometry}, OutputPoints, OutputVertices 1, Invocations 1"),
    )


@pytest.mark.parametrize(("control", "evaluation", "geometry", "rules"), MODES)
def test_which_modes_go_together(control, evaluation, geometry, rules):
    assert rules_of(tessellated(control, evaluation, geometry)) == rules


@pytest.mark.thorough
def test_the_layer_faults_the_same_modes(layer):
    differing = []
    for *modes, rules in (case for case in MODES if "(different modes)" not in case[-1]):
        said = {rule.split("-", 2)[2] for rule in layer(tessellated(*modes))}
        if {rule for rule in said if rule.startswith("pStages")} != set(rules):
            differing.append(modes[:2])
    # Either stage may set the subdivision, but the layer compares a geometry stage's input only
    # with the evaluation stage's modes.
    assert differing == [[SHAPE, PATCH], [PATCH, ""]]
