"""Peak memory, and how time and memory grow from libclc to a module ten times its size."""

import ctypes
import gc
import io
import re
import tempfile
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path

import extremes
import numpy as np
import reference
import runs
from measure import best_times, duration, race, row
from peers import after, count_loads, read_operands

import spirv
from spirv.cli import main
from spirv.testing import assert_image


@cache
def repeated_libclc(copies):
    """One module with that many copies of each section, each copy with ids of its own."""
    module = spirv.Module(reference.libclc())
    text = spirv.disassemble(module, raw_ids=True, header=False, indent=False)
    openings = ("OpName", "OpDecorate", r"%\d+ = OpType", r"%\d+ = OpFunction ")
    cuts = [re.search(f"^{opening}", text, re.MULTILINE).start() for opening in openings]
    sections = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return bytes(
        spirv.assemble("".join(s.replace("%", f"%c{n}_") for s in sections for n in range(copies)))
    )


def operations(binary):
    module = partial(spirv.Module, binary)
    text, editor = spirv.disassemble(binary), spirv.Editor(binary)
    editor.insert_before(module().find("OpReturnValue")[-1], "OpNop")
    edited = editor.build()
    return {
        "loop": lambda: count_loads(spirv.instructions(binary)),
        "operands": partial(read_operands, binary),
        "histogram": lambda: module().histogram(),
        "columns": lambda: module().columns(),
        "index": lambda: module().uses(2**32 - 1),
        "disassemble": partial(spirv.disassemble, binary),
        "assemble": partial(spirv.assemble, text),
        "nested, reordered text": partial(
            spirv.disassemble, binary, comments=True, nested_indent=True, reorder_blocks=True
        ),
        "listing": partial(spirv.disassemble, binary, style="glslang"),
        "blocks and callees": lambda: [(f.blocks, f.callees) for f in module().functions],
        "requirements": lambda: module().requirements(),
        "reflect": partial(spirv.reflect, binary),
        "strip": partial(after, "strip_debug", binary),
        "renumber": partial(after, "renumber", binary),
        "remove_unused": partial(after, "remove_unused", binary),
        "canonicalize": partial(after, "canonicalize", binary),
        "fingerprint": lambda: module().fingerprint(),
        "verify": partial(spirv.verify, binary),
        "diff": lambda: str(spirv.diff(binary, edited)),
        "extract": lambda: list(spirv.extract(binary)),
        "display": lambda: module()._repr_html_(),
    }


def resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def peak_memory(job):
    """How far a job raises the resident size, once glibc has given back its free pages."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    result = job()
    peak = resident("VmHWM") - before
    del result
    return peak


def megabytes(size):
    return f"{size / 1e6:.1f} MB"


def memory():
    binary = reference.libclc()
    jobs, both = operations(binary), len(binary) + len(spirv.disassemble(binary))
    for name, base_name, base in (
        ("disassemble", "input and output", both),
        ("assemble", "input and output", both),
        ("index", "the module", len(binary)),
    ):
        peak, other = peak_memory(jobs[name]), f"{base_name}, {megabytes(base)}"
        yield row(
            f"Peak memory of `{name}`, libclc",
            megabytes(peak),
            other,
            f"{peak / base:.2f}x its size",
        )


def growth_rows(subject, small, large):
    for name in small:
        once, ten_times = best_times(small[name], large[name])
        low, high = peak_memory(small[name]), peak_memory(large[name])
        yield row(
            f"Ten times {subject}: {name}", f"{duration(ten_times)}, {megabytes(high)}",
            f"once, {duration(once)}, {megabytes(low)}", f"{ten_times / once:.1f}x its time",
        )  # fmt: skip


def tenfold():
    yield from growth_rows("libclc", *(operations(repeated_libclc(n)) for n in (1, 10)))


def running_jobs(scale, folder):
    def draw(**keywords):
        return partial(spirv.draw, runs.VERTEX, runs.FRAGMENT, **runs.scene() | keywords)

    def on_buffers():
        return spirv.run(runs.NARROW, {"Rows": spirv.Buffer(rows)}, 100 * scale)

    def command(name):
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            return main([name, str(shaders)])

    (shaders := folder / f"shaders{scale}").mkdir()
    for number in range(10 * scale):
        spirv.load(runs.VERTEX).save(shaders / f"{number}.vert.spv")
        spirv.load(runs.FRAGMENT).save(shaders / f"{number}.frag.spv")
    rows = np.full(96 // 4 * 3200 * scale, 0.7, "f4")
    picture = np.zeros((256 * scale, 256, 4), "u1")
    assert_image(picture, golden := folder / f"{scale}.png", update=True)
    script = runs.script(runs.SCRIPTS[1]) + "compute 1 1 1\n" * 50 * scale
    faults = spirv.random_inputs(runs.FAULTS) | {"groups": 300 * scale, "check": "report"}
    matrices = spirv.random_inputs(runs.MATRIX) | {"groups": 100 * scale, "check": False}
    variables = many_of_everything(200 * scale)
    negated = spirv.assemble(str(spirv.load(runs.FRAGMENT)).replace("OpFAdd", "OpFSub"))
    return {
        "pixels of a draw": draw(size=(128, 128 * scale)),
        "triangles of a draw": draw(indices=np.tile([0, 1, 2], 300 * scale)),
        "instances of a draw": draw(instances=500 * scale),
        "invocations with findings": partial(spirv.run, runs.FAULTS, **faults),
        "narrow floats in a `Buffer`": on_buffers,
        "cooperative matrices": partial(spirv.run, runs.MATRIX, **matrices),
        "declarations for `random_inputs`": partial(
            spirv.random_inputs, variables, entry_point="main"
        ),
        "pixels for `compare`": partial(
            spirv.compare, runs.FRAGMENT, negated, **fragments(scale), check=False
        ),
        "texels for `mipmaps=True`": partial(spirv.Image, picture, mipmaps=True),
        "pixels for `assert_image`": partial(assert_image, picture, golden, update=False),
        "commands of a script": partial(runs.played, script, folder),
        "files for `spirv check`": partial(command, "check"),
        "files for `spirv run`": partial(command, "run"),
    }


def fragments(scale):
    inputs = {0: (0, 0, 0), 1: (0.5, 0.5, 0.5), 2: (0, 0)}
    return spirv.random_inputs(runs.FRAGMENT) | {"inputs": inputs, "size": (64, 64 * scale)}


def tenfold_runs():
    with tempfile.TemporaryDirectory() as folder:
        yield from growth_rows("as many", *(running_jobs(n, Path(folder)) for n in (1, 10)))


def many_of_everything(count):
    """A module in which each of many entry points, buffers and constants shares one callee."""

    def repeat(template):
        return extremes.repeat(template, count)

    notes = repeat('OpEntryPoint GLCompute %main "e{n}"')
    notes += repeat("OpDecorate %v{n} Binding {n} OpDecorate %c{n} SpecId {n}")
    variables = repeat("%c{n} = OpSpecConstant %t0 1 %v{n} = OpVariable %pointer StorageBuffer")
    return bytes(
        extremes.shader(
            notes, extremes.buffer_of("%t0") + variables, repeat("%x{n} = OpNot %t0 %c{n}")
        )
    )


def edit_each(binary, count):
    editor = spirv.Editor(binary)
    for n in range(1, count + 1):
        editor.rebind((0, n), (1, n))
        editor.specialize({n: 2})
        editor.rename_entry_point(f"e{n}", f"f{n}")
    return editor.build()


def loops():
    small, large = many_of_everything(500), many_of_everything(5000)
    yield race(
        "`reflect` of 5,000 entry points",
        partial(spirv.reflect, large),
        "500",
        partial(spirv.reflect, small),
    )
    ours, fewer = partial(edit_each, large, 5000), partial(edit_each, small, 500)
    yield race("5,000 each of `rebind`, `specialize` and `rename_entry_point`", ours, "500", fewer)


GROUPS = [memory, tenfold, tenfold_runs, loops]
