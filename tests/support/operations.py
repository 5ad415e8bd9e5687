"""Every kind of work that the package does on a binary, for the tests of its robustness."""

import json
import pickle

import spirv
from spirv import Op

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


OPERATIONS = [operands, text, decorated_text, listing, surveys, index, types, constants, lines]
OPERATIONS += [flow, graphs, requirements, reflection, edits, diff, display, extraction]


def outcomes(module, operations=OPERATIONS):
    """Each operation's result, or the message of its spirv.Error. Any other error escapes."""
    return each(lambda operation: operation(module), operations)
