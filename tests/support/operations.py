"""Every kind of work that the package does on a binary, for the tests of its robustness."""

import json
import pickle

import numpy as np

import spirv
from spirv import Op
from spirv._vulkan.struct_languages import write_structs

SAMPLE = 40  # how many ids, functions or blocks an operation asks about


def ids_of(module):
    ids = sorted(set(module.columns()["result_id"]))
    return ids[: SAMPLE // 2] + ids[SAMPLE // 2 :][-SAMPLE // 2 :]


def each(question, items):
    """Asks about all items, even if some are refused."""
    answers = []
    for item in items:
        try:
            answers.append(question(item))
        except spirv.Error as error:
            answers.append(str(error))
    return answers


def shown(value):
    return repr(value), len(value._repr_html_() or "")


def operands(m):
    return sum(len(i.operands) + (i.result_id or 0) + len(i.words) for i in m)


def text(m):
    return spirv.assemble(str(m))


def decorated_text(m):
    return spirv.disassemble(m, comments=True, nested_indent=True, reorder_blocks=True, color=True)


def listing(m):
    return spirv.assemble(spirv.disassemble(m, style="glslang"), style="glslang")


def surveys(m):
    return m.histogram(), m.count("GLSL.std.450.Pow"), m.capabilities, pickle.dumps(m[:2])


def index(m):
    return each(lambda id: (len(m.uses(id)), m.name(id), m.decorations(id)), ids_of(m))


def types(m):
    return each(lambda id: str(m.type(id)), ids_of(m))


def constants(m):
    return each(lambda id: type(m.constant(id, {0: 3})), ids_of(m))


def lines(m):
    return each(m.location, m[-SAMPLE:]), m.sources


def flow(m):
    def describe(function):
        blocks = function.blocks
        return function.callers, sum(block.dominates(blocks[-1]) for block in blocks)

    return each(describe, m.functions[:SAMPLE])


def graphs(m):
    return each(lambda graph: graph.to_dot(), [m.call_graph, *m.functions[:SAMPLE]])


def requirements(m):
    return m.requirements()


def reflection(m):
    reflected = spirv.reflect(m)
    dtypes = each(lambda binding: binding.dtype(2).itemsize, reflected.bindings[:SAMPLE])
    return len(json.dumps(reflected.to_dict())), dtypes, shown(reflected)


def edits(m):
    editor = spirv.Editor(m)
    ids = ids_of(m) or [1]
    steps = [
        lambda: editor.rebind((0, 0), (3, 4)),
        lambda: editor.relocate("Input", 0, 9),
        lambda: editor.specialize({0: 3}, freeze=True),
        lambda: editor.rename_entry_point("main", "other"),
        lambda: editor.decorate(spirv.BuiltIn.Position, "Invariant"),
        lambda: editor.decorate(ids[-1], "Offset", 4, member=0),
        lambda: editor.add_capability("RayQueryKHR"),
        lambda: editor.add_execution_mode("other", "LocalSize", 1, 2, 3),
        lambda: editor.constant(editor.declare(Op.OpTypeInt, 32, 0), 5),
        lambda: editor.set_operand(ids[-1], 0, ids[len(ids) // 2]),
        lambda: editor.replace_uses(ids[len(ids) // 2], ids[-1]),
        lambda: editor.remove(ids[len(ids) // 3]),
        editor.strip_debug,
        lambda: len(editor.renumber()),
    ]
    return each(lambda step: step(), steps), editor.build()


def diff(m):
    editor = spirv.Editor(m)
    for instruction in m[len(m) // 2 :: len(m) // 3 + 1]:
        editor.insert_before(instruction, Op.OpNop)
    editor.strip_debug()
    return shown(spirv.diff(m, editor.build()))


def display(m):
    return shown(m), shown(m[-SAMPLE:]), each(shown, m.functions[:1])


def extraction(m):
    return list(spirv.extract(b"x" + bytes(m) * 2))


def verification(m):
    return shown(spirv.verify(m))


def passes(m):
    def edited(step):
        step(editor := spirv.Editor(m))
        return len(editor.build())

    steps = [spirv.Editor.remove_unused, spirv.Editor.canonicalize, spirv.Editor.freeze]
    steps += [lambda e: e.keep_entry_point("main"), lambda e: e.remove_output(0)]
    return each(edited, steps), m.fingerprint()


def additions(m):
    editor, places = spirv.Editor(m), m[-3:]
    uint = editor.declare(Op.OpTypeInt, 32, 0)
    answers = each(lambda id: (len(editor.uses(id)), str(editor.type(id))), ids_of(m)[-4:])
    steps = [editor.split_block, lambda place: editor.add_local(place, uint)]
    steps += [lambda place: editor.insert(place, "%a = OpNot %uint %n", n=1)]
    return answers, [each(step, places) for step in steps], editor.add_buffer(uint, (9, 9))


def data_flow(m):
    return each(m.dependencies, ids_of(m)[-4:]), shown(m.cost())


def pipelines(m):
    pipeline = spirv.pipeline(m)
    return shown(pipeline), pipeline.check(spirv.Device("old", (1, 0))), pipeline.trimmed()


def structs(m):
    return len(write_structs(spirv.reflect(m), "c"))


def execution(m):
    def run(entry):
        resources = {
            (b.set or 0, b.binding): np.ones((2, 2, 4), "f4") if b.image else bytes(4096)
            for b in entry.bindings
            if b.binding is not None and b.descriptor_type.name != "SAMPLER"
        }
        inputs = {
            v.location: (1,) * (v.type.count or 1) for v in entry.inputs if v.location is not None
        }
        size = None if entry.stage == spirv.ExecutionModel.GLCompute else 2
        return shown(
            spirv.run(
                m, resources, inputs=inputs, size=size, push=bytes(256), trace=0, max_steps=10_000
            )
        )

    calls = each(
        lambda f: repr(spirv.call(m, f.name or "", 1, 2, max_steps=10_000)), m.functions[-1:]
    )
    return each(run, spirv.reflect(m).entry_points[:1]), calls


OPERATIONS = [operands, text, decorated_text, listing, surveys, index, types, constants, lines]
OPERATIONS += [flow, graphs, requirements, reflection, edits, diff, display, extraction]
OPERATIONS += [verification, passes, additions, data_flow, pipelines, structs, execution]


def outcomes(module, operations=OPERATIONS):
    """Each operation's result, or the message of its spirv.Error. Any other error escapes."""
    return each(lambda operation: operation(module), operations)
