"""The package against other ways to do the same work. Times are per instruction unless named.

A row is measured on a warm heap, which an earlier round has touched, unless it names a process.
"""

import itertools
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import reference
import spirv_tools
from measure import LEAST_ROUNDS, best_times, compared, duration, each, race, row

import spirv


def workloads():
    """The name, the binaries and the number of instructions of each."""
    for name, binaries in (("libclc", [reference.libclc()]), ("small", small_shaders())):
        yield name, binaries, sum(len(spirv.Module(binary)) for binary in binaries)


def small_shaders():
    """Those of the corpus that are about as large as an application's: 145 instructions or so."""
    named = reference.corpus().items()
    binaries = [binary for name, binary in named if name.startswith(("reflect/", "cross/"))]
    return [b for b in binaries if 75 <= len(spirv.Module(b)) <= 400 and spirv_tools.parse(b)]


def process(*command):
    return subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode


def write_all(folder, binaries):
    paths = [Path(folder, f"{number}.spv") for number in range(len(binaries))]
    for path, binary in zip(paths, binaries, strict=True):
        path.write_bytes(binary)
    return paths


def slices(binary):
    words, at = memoryview(binary).cast("I"), 5
    end = len(words)
    while at < end:
        first = words[at]
        count = first >> 16
        yield first & 0xFFFF, words[at : at + count]
        at += count


def count_loads(instructions, load=spirv.Op.OpLoad):
    found = 0
    for i in instructions:
        if i.opcode == load:
            found += 1
    return found


def count_loads_in_slices(binary):
    found = 0
    for opcode, _ in slices(binary):
        if opcode == 61:
            found += 1
    return found


def read_operands(binary):
    for i in spirv.instructions(binary):
        _ = i.operands


def python_histogram(binary):
    words, at, counts = memoryview(binary).cast("I"), 5, [0] * 0x10000
    end = len(words)
    while at < end:
        first = words[at]
        counts[first & 0xFFFF] += 1
        at += first >> 16
    return Counter(dict(itertools.compress(enumerate(counts[:8192]), counts)))


def reading():
    for name, binaries, count in workloads():
        loop = each(lambda b: count_loads(spirv.instructions(b)), binaries)
        lists = each(count_loads, [list(spirv.instructions(b)) for b in binaries])
        generator = each(count_loads_in_slices, binaries)
        yield race(f"Loop on `opcode`, {name}", loop, "a ready-made list", lists, count)
        yield race(f"Loop on `opcode`, {name}", loop, "a generator", generator, count)
        operands = each(read_operands, binaries)
        yield race(f"Loop on `operands`, {name}", operands, "a generator", generator, count)
    name, (binary,), count = next(workloads())
    yield race(
        "`histogram`, libclc", lambda: spirv.Module(binary).histogram(),
        "a Python loop", partial(python_histogram, binary), count,
    )  # fmt: skip


def importing():
    """Without `site`, whose hooks for an editable install would hide our share of the time."""
    python = partial(process, sys.executable, "-S", "-c")
    path = f"import sys; sys.path.insert(0, {str(Path(spirv.__file__).parent.parent)!r}); "
    ours, bare = partial(python, path + "import spirv"), partial(python, path + "pass")
    assert ours() == 0
    yield race("`import spirv`, a process", ours, "`pass`", bare)


def text():
    for name, binaries, count in workloads():
        ours, peer = each(spirv.disassemble, binaries), each(spirv_tools.to_text, binaries)
        yield race(f"`disassemble`, {name}", ours, "`spvBinaryToText`", peer, count)
        texts = list(map(spirv_tools.to_text, binaries))
        ours = each(spirv.assemble, [t.decode(errors="surrogateescape") for t in texts])
        peer = each(spirv_tools.to_binary, texts)
        yield race(f"`assemble`, {name}", ours, "`spvTextToBinary`", peer, count)


FIRST_CALL = """
import sys, time
sys.path[:0] = sys.argv[2:]
import reference, spirv, spirv_tools
small = (reference.SHADERS / "transform.vert.spv").read_bytes()
job = eval("lambda binary: " + sys.argv[1])
job(small)  # loads the code
binary = reference.libclc()
start = time.perf_counter()
job(binary)
print(time.perf_counter() - start)
"""


def in_new_process(expression):
    """The seconds that an expression of libclc's `binary` takes while its memory is untouched."""
    folders = Path(spirv.__file__).parent.parent, Path(reference.__file__).parent
    command = [sys.executable, "-P", "-c", FIRST_CALL, expression, *folders]
    return float(subprocess.check_output(command))


def index():
    _, (binary,), count = next(workloads())
    parse = partial(spirv_tools.parse, binary)
    for work, job in (
        ("`Module` and its index", lambda: spirv.Module(binary).uses(2**32 - 1)),
        ("`Module` and `columns`", lambda: spirv.Module(binary).columns()),
    ):
        yield race(f"{work}, libclc, on a warm heap", job, "`spvBinaryParse`", parse, count)
    jobs = "spirv.Module(binary).uses(2**32 - 1)", "spirv_tools.parse(binary)"
    rounds = [list(map(in_new_process, jobs)) for _ in range(LEAST_ROUNDS)]
    ours, theirs = (min(times) / count for times in zip(*rounds, strict=True))
    work = "`Module` and its index, libclc, in a new process"
    yield compared(work, ours, "`spvBinaryParse`", theirs)


def list_bindings(binary):
    for binding in spirv.reflect(binary).bindings:
        _ = binding.set, binding.binding


def reflection():
    binaries = small_shaders()
    ours, peer = each(list_bindings, binaries), each(spirv_tools.parse, binaries)
    yield race(
        "`reflect` and a loop over its bindings, a small shader",
        ours,
        "`spvBinaryParse`",
        peer,
        len(binaries),
    )
    pair = [
        (reference.SHADERS / name).read_bytes()
        for name in ("transform.vert.spv", "lighting.frag.spv")
    ]

    def match(_):
        pipeline = spirv.pipeline(*pair)
        return pipeline.bindings, pipeline.push_constant_ranges, pipeline.problems

    once = each(lambda _: spirv.reflect(pair[1]), range(100))
    yield race(
        "`pipeline` of two stages, with its layout and problems",
        each(match, range(100)),
        "one `reflect`",
        once,
        100,
    )


def after(method, binary):
    editor = spirv.Editor(binary)
    getattr(editor, method)()
    return editor.build()


def editing():
    module = spirv.Module(reference.libclc())
    loads = module.find("OpLoad")

    def edited(count):
        editor = spirv.Editor(module)
        for load in loads[len(loads) // 4 :][:count]:
            editor.insert_before(load, "OpNop")
        return editor.build()

    with tempfile.TemporaryDirectory() as folder:
        a, b = write_all(folder, [bytes(module), bytes(edited(1))])
        for method, *flags in (
            ("strip_debug", "--strip-debug"),
            ("remove_unused", "--eliminate-dead-functions", "--eliminate-dead-code-aggressive"),
            ("canonicalize", "--canonicalize-ids"),
        ):
            peer = partial(process, "spirv-opt", *flags, "--skip-validation", a, "-o", "-")
            assert peer() == 0
            yield race(
                f"`{method}`, all of libclc",
                partial(after, method, bytes(module)),
                "`spirv-opt`",
                peer,
            )
        yield race(
            "`str(diff(a, b))`, all of libclc with one edit", lambda: str(spirv.diff(a, b)),
            "`spirv-diff`", partial(process, reference.tool("spirv-diff"), a, b),
        )  # fmt: skip
    assert len(edited(10_000)) == len(module) + 10_000
    yield race("10,000 edits", partial(edited, 10_000), "1,000", partial(edited, 1000))


def scanning():
    with tempfile.TemporaryDirectory() as folder:
        paths = write_all(folder, list(itertools.islice(itertools.cycle(small_shaders()), 10_000)))
        sample = paths[::50]
        ours, theirs = best_times(
            partial(spirv.scan, folder, progress=False), each(partial(process, "spirv-dis"), sample)
        )
        ours, theirs = ours / len(paths), theirs / len(sample)
        yield compared("`scan` of 10,000 small shaders, a file", ours, "`spirv-dis`", theirs)
        one, two = (partial(spirv.scan, folder, workers, progress=False) for workers in (1, 2))
        yield race("`scan` on two threads, a small shader", two, "one thread", one, len(paths))


def threads():
    binaries = [reference.libclc()] * 32
    with tempfile.TemporaryDirectory() as folder:
        write_all(folder, binaries)
        one, two = (partial(spirv.scan, folder, workers, progress=False) for workers in (1, 2))
        yield race("`scan` on two threads, a libclc", two, "one thread", one, len(binaries))

    def disassemble(workers):
        with ThreadPoolExecutor(workers) as pool:
            return sum(pool.map(lambda binary: len(spirv.disassemble(binary)), binaries))

    one, two = partial(disassemble, 1), partial(disassemble, 2)
    yield race("`disassemble` on two threads, a libclc", two, "one thread", one, len(binaries))


def loaded_grammar():
    _, (binary,), count = next(workloads())
    grammar = spirv.Grammar.load(reference.headers())
    yield race(
        "`disassemble` with a loaded grammar, libclc",
        lambda: spirv.disassemble(binary, grammar=grammar),
        "the built-in one", lambda: spirv.disassemble(binary), count,
    )  # fmt: skip


def display():
    binary = reference.libclc()
    (seconds,) = best_times(lambda: spirv.Module(binary)._repr_html_())
    size = len(spirv.Module(binary)._repr_html_().encode())
    ours = f"{duration(seconds)}, {size / 1000:.0f} kB"
    yield row("A notebook's display of libclc", ours, "", "")


def verifying():
    for name, binaries, _ in workloads():
        valid = [binary for binary in binaries if reference.is_valid(binary)]
        count = sum(len(spirv.Module(binary)) for binary in valid)
        ours, peer = each(spirv.verify, valid), each(spirv_tools.validate, valid)
        yield race(f"`verify`, {name}", ours, "`spvValidateBinary`", peer, count)


GROUPS = [verifying, reading, importing, text, index, reflection, editing]
GROUPS += [scanning, threads, loaded_grammar, display]
