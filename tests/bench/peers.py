"""The package against other ways to do the same work. Times are per instruction unless named."""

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
from measure import best_times, duration, each, faster, row, within

import spirv


def workloads():
    """The name, the binaries and the number of instructions of each."""
    for name, binaries in (("libclc", [reference.libclc()]), ("small", small_shaders())):
        yield name, binaries, sum(len(spirv.Module(binary)) for binary in binaries)


def small_shaders(prefix=("reflect/", "cross/", "opencl/")):
    corpus = reference.corpus().items()
    return [b for name, b in corpus if name.startswith(prefix) and spirv_tools.parse(b)]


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
        yield within(f"Loop on `opcode`, {name}", loop, "a ready-made list", lists, 1.5, count)
        yield faster(f"Loop on `opcode`, {name}", loop, "a generator", generator, 7, count)
        operands = each(read_operands, binaries)
        yield faster(f"Loop on `operands`, {name}", operands, "a generator", generator, 1.5, count)
    name, (binary,), count = next(workloads())
    yield faster(
        "`histogram`, libclc", lambda: spirv.Module(binary).histogram(),
        "a Python loop", partial(python_histogram, binary), 15, count,
    )  # fmt: skip


def importing():
    """Without `site`, whose hooks for an editable install would hide our share of the time."""
    python = partial(process, sys.executable, "-S", "-c")
    path = f"import sys; sys.path.insert(0, {str(Path(spirv.__file__).parent.parent)!r}); "
    ours, bare = partial(python, path + "import spirv"), partial(python, path + "pass")
    assert ours() == 0
    yield within("`import spirv`, a process", ours, "`pass`", bare, 1.25)


def text():
    for name, binaries, count in workloads():
        ours, peer = each(spirv.disassemble, binaries), each(spirv_tools.to_text, binaries)
        yield faster(f"`disassemble`, {name}", ours, "`spvBinaryToText`", peer, 10, count)
        texts = list(map(spirv_tools.to_text, binaries))
        ours = each(spirv.assemble, [t.decode(errors="surrogateescape") for t in texts])
        peer = each(spirv_tools.to_binary, texts)
        yield faster(f"`assemble`, {name}", ours, "`spvTextToBinary`", peer, 8, count)


def index():
    _, (binary,), count = next(workloads())
    parse = partial(spirv_tools.parse, binary)
    for work, job in (
        ("`Module` and its index", lambda: spirv.Module(binary).uses(2**32 - 1)),
        ("`Module` and `columns`", lambda: spirv.Module(binary).columns()),
    ):
        yield faster(f"{work}, libclc", job, "`spvBinaryParse`", parse, 4, count)


def reflection():
    cross = reference.tool("spirv-cross")
    for part in ("reflect", "cross"):
        with tempfile.TemporaryDirectory() as folder:
            paths = write_all(folder, small_shaders(f"{part}/"))
            paths = [path for path in paths if process(cross, path, "--reflect") == 0]
            yield faster(
                f"`reflect(b).to_dict()`, a file of corpus/{part}",
                each(lambda b: spirv.reflect(b).to_dict(), [path.read_bytes() for path in paths]),
                "`spirv-cross --reflect`", each(lambda p: process(cross, p, "--reflect"), paths),
                20, len(paths),
            )  # fmt: skip


def stripped(binary):
    editor = spirv.Editor(binary)
    editor.strip_debug()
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
        strip = partial(process, "spirv-opt", "--strip-debug", "--skip-validation", a, "-o", "-")
        assert strip() == 0
        job = partial(stripped, bytes(module))
        yield faster("`strip_debug` and `build`, all of libclc", job, "`spirv-opt`", strip, 20)
        yield faster(
            "`str(diff(a, b))`, all of libclc with one edit", lambda: str(spirv.diff(a, b)),
            "`spirv-diff`", partial(process, reference.tool("spirv-diff"), a, b), 1,
        )  # fmt: skip
    assert len(edited(10_000)) == len(module) + 10_000
    yield within("10,000 edits", partial(edited, 10_000), "1,000", partial(edited, 1000), 11)


def scanning():
    with tempfile.TemporaryDirectory() as folder:
        paths = write_all(folder, list(itertools.islice(itertools.cycle(small_shaders()), 10_000)))
        sample = paths[::50]
        ours, theirs = best_times(
            partial(spirv.scan, folder, progress=False), each(partial(process, "spirv-dis"), sample)
        )
        ours, theirs = ours / len(paths), theirs / len(sample)
        yield row(
            "`scan` of 10,000 small shaders, a file", duration(ours),
            f"`spirv-dis`, {duration(theirs)}", f"{theirs / ours:.1f}x faster",
            "50x", theirs / ours >= 50,
        )  # fmt: skip


def threads():
    binaries = [reference.libclc()] * 32
    with tempfile.TemporaryDirectory() as folder:
        write_all(folder, binaries)
        one, two = (partial(spirv.scan, folder, workers, progress=False) for workers in (1, 2))
        yield faster("`scan` on two threads, a libclc", two, "one thread", one, 1.7, len(binaries))

    def disassemble(workers):
        with ThreadPoolExecutor(workers) as pool:
            return sum(pool.map(lambda binary: len(spirv.disassemble(binary)), binaries))

    one, two = partial(disassemble, 1), partial(disassemble, 2)
    yield faster(
        "`disassemble` on two threads, a libclc", two, "one thread", one, 1.7, len(binaries)
    )


def loaded_grammar():
    _, (binary,), count = next(workloads())
    grammar = spirv.Grammar.load(reference.headers())
    yield within(
        "`disassemble` with a loaded grammar, libclc",
        lambda: spirv.disassemble(binary, grammar=grammar),
        "the built-in one", lambda: spirv.disassemble(binary), 1.05, count,
    )  # fmt: skip


def display():
    binary = reference.libclc()
    (seconds,) = best_times(lambda: spirv.Module(binary)._repr_html_())
    size = len(spirv.Module(binary)._repr_html_().encode())
    ours = f"{duration(seconds)}, {size / 1000:.0f} kB"
    yield row(
        "A notebook's display of libclc", ours, "", "", "1 s, 1 MB", seconds < 1 and size < 1e6
    )


GROUPS = [reading, importing, text, index, reflection, editing]
GROUPS += [scanning, threads, loaded_grammar, display]
