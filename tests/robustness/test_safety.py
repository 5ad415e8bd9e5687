"""Buffers that change, leaks, failed allocation and threads. CI also runs this under ASan."""

import ctypes
import gc
import itertools
import mmap
import random
import re
import subprocess
import sys
import sysconfig
import threading
import weakref
from array import array
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import operations
import pytest
import reference
from operations import each, outcomes
from reference import binary_of

import spirv

BINARY = (reference.SHADERS / "lighting.debuginfo.spv").read_bytes()
SMALL = (reference.SHADERS / "scale.comp.spv").read_bytes()
THREADS = 8
# An operand is missing, a string has no end, and a variable has no type.
MALFORMED = binary_of((17,), (5, 1, 0x41414141), (59, 9, 2, 2), (54, 1, 3, 0, 4), (248, 5), (249,))

pytestmark = pytest.mark.usefixtures("without_graphviz")


def holders(buffer):
    yield lambda: spirv.Module(buffer)
    yield lambda: spirv.instructions(buffer)
    yield lambda: spirv.Module(buffer)[3]
    yield lambda: next(spirv.instructions(buffer)).words
    yield lambda: spirv.Editor(buffer)
    yield lambda: next(spirv.extract(buffer))


def test_a_buffer_in_use_cannot_be_resized():
    buffer = bytearray(SMALL)
    for hold in holders(buffer):
        holder = hold()
        with pytest.raises(BufferError):
            buffer.append(0)
        del holder
        buffer.append(buffer.pop())


def test_a_mapping_in_use_cannot_be_closed():
    mapped = mmap.mmap(-1, len(SMALL))
    mapped.write(SMALL)
    for hold in holders(mapped):
        holder = hold()
        with pytest.raises(BufferError):
            mapped.close()
        del holder
    mapped.close()
    with pytest.raises(ValueError, match="closed"):
        spirv.Module(mapped)


def test_a_write_shows_through():
    buffer = array("I", SMALL)
    instruction = spirv.Module(buffer)[0]
    buffer[6] = spirv.Capability.Kernel
    assert instruction.operands == (spirv.Capability.Kernel,)


def scribble(words, generator):
    at = generator.randrange(5, len(words))
    words[at] = generator.choice([0, words[at] + 0x10000 & 0xFFFFFFFF, generator.choice(words)])


@pytest.mark.parametrize("warm", [False, True], ids=["before indexing", "after indexing"])
def test_a_buffer_that_is_written_gives_results_or_errors(warm):
    generator, changed = random.Random(warm), 0
    for _ in range(25):
        words = array("I", SMALL)
        module = spirv.Module(words)
        kept = list(module)
        if warm:
            outcomes(module, [operations.index, operations.types, operations.flow])
        for _ in range(4):
            scribble(words, generator)
        outcomes(module)
        changed += each(str, kept) != list(map(str, spirv.Module(SMALL)))
    assert changed


@pytest.mark.parametrize("change", [-1, 1])
def test_an_editor_refuses_a_word_count_that_was_rewritten(change):
    words = array("I", SMALL)
    module = spirv.Module(words)
    chain = next(module[n] for n in range(len(module)) if module[n].opname == "OpAccessChain")
    words[chain.offset // 4] += change << 16
    with pytest.raises(spirv.DecodeError, match=f"byte {chain.offset:#x}: the buffer has changed"):
        spirv.Editor(module)


def test_a_buffer_that_another_thread_writes():
    words, stop = array("I", BINARY), threading.Event()
    words.extend(words[5:] * 8)  # large enough for the GIL to be released
    original = array("I", words)

    def write():
        generator = random.Random(0)
        while not stop.wait(1e-4):
            words[:] = original
            scribble(words, generator)

    work = [operations.text, operations.index, operations.surveys, operations.requirements]
    work += [operations.reflection, operations.edits]
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            for _ in range(15):
                with suppress(spirv.DecodeError):
                    outcomes(spirv.Module(words), work)
        finally:
            stop.set()
        writer.result()
    assert bytes(spirv.Module(original)) == original.tobytes()


def malloc_in_use():
    """Bytes from malloc, which the C core uses. Only ASan counts them exactly; else zero."""
    process = ctypes.CDLL(None) if sys.platform == "linux" else None
    return getattr(process, "__sanitizer_get_current_allocated_bytes", int)()


def failures():
    calls = [
        lambda: spirv.Module(SMALL[:-2]),
        lambda: spirv.load(b"\x1f\x8b\0" * 9),
        lambda: list(spirv.instructions(SMALL[:100])),
        lambda: spirv.assemble("%a = OpTypeInt 32 0\n%b = OpConstnt %a 1"),
        lambda: spirv.Editor(SMALL).add("OpDecorate", 1, "Binding", "one"),
        lambda: spirv.Editor(SMALL).add("OpName", 1, "a\0b"),
    ]
    assert all(isinstance(result, str) for result in each(lambda call: call(), calls))
    outcomes(spirv.Module(MALFORMED))


@pytest.mark.parametrize(
    "work",
    [lambda: outcomes(spirv.Module(reference.big_endian(SMALL))), failures],
    ids=["results", "errors"],
)
def test_nothing_leaks(work):
    watched = [spirv.Op.OpLoad, spirv.Capability.Shader, spirv.Id, spirv.Instruction, MALFORMED]
    rounds = 20
    re.purge()  # a full cache would hide new patterns

    def after_rounds():
        for _ in range(rounds):
            work()
        gc.collect()
        sys._clear_type_cache() if sys.version_info < (3, 13) else sys._clear_internal_caches()
        return sys.getallocatedblocks(), malloc_in_use() / 16, *map(sys.getrefcount, watched)

    # A leak adds at least one block or reference in every round, while a cache fills up.
    counts = [after_rounds() for _ in range(4)]
    for series in zip(*counts, strict=True):
        assert min(b - a for a, b in itertools.pairwise(series)) < rounds, counts


def test_a_loaded_grammar_is_freed(tmp_path):
    (tmp_path / "empty.json").write_text('{"instructions": []}')
    grammar = spirv.Grammar.load(None, tmp_path / "empty.json")
    assert spirv.Module(SMALL, grammar=grammar)[0].operands == (1,)
    alive = weakref.ref(grammar)
    del grammar
    spirv._restore_grammar.cache_clear()
    gc.collect()
    assert alive() is None


def in_new_process(code):
    command = [sys.executable, "-W", "error", "-c", code]
    folders = [reference.TESTS / "support", reference.TESTS / "robustness"]
    command[-1] = f"import sys; sys.path += {list(map(str, folders))}\n{command[-1]}"
    result = subprocess.run(command, cwd=reference.TESTS, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_each_python_allocation_may_fail():
    """The core's own allocations fail in turn under tests/fuzz.

    When `list.append` can't allocate, CPython 3.15 frees the item twice (its issue 151818).
    Reflection appends in Python, so that version leaves it out.
    """
    pytest.importorskip("_testcapi")
    failed, wrong = in_new_process("""if True:
        import itertools, sys, _testcapi, spirv, spirv._spirv as core
        import spirv._analysis.control_flow, spirv._binary.rows
        binary = bytes(spirv.load("shaders/scale.comp.spv"))
        text, source = str(spirv.Module(binary)), lambda: spirv.Module(binary)._source
        draft, main = lambda: spirv._spirv.Draft(source()), 4
        lighting = bytes(spirv.load("shaders/lighting.frag.spv"))
        start = spirv.Module(binary).index(spirv.Module(binary).definition(main))
        size = spirv.Module(binary).find("Op*ConstantComposite")[0].result_id
        calls = [
            lambda: [(i.operands, i.result_id, i.opname) for i in spirv.instructions(binary)],
            lambda: spirv._spirv.assemble(text, None, (0x10000, 0, None, 0), False, False),
            lambda: (core.print_text(source(), 6), core.print_glslang(source(), 2)),
            lambda: core.tokens(source(), 3),
            lambda: (source().summary(), source().histogram(), source().requirements()),
            lambda: (source().find(((0, 61),), False), source().users(main), source().sections()),
            lambda: core.Reflector(source(), tuple, {0: 1}).constant(size, spirv.Error),
            lambda: core.find_problems(spirv.Module(binary[:20] + binary[28:])),
            lambda: core.find_problems_in_bytes(binary[:20] + binary[28:]),
            lambda: [source().annotations(id) for id in range(25)],
            lambda: (source().blocks(start), source().callees(start), source().columns(9)),
            lambda: (draft().decode(3), draft().uses(main, 12), draft().in_section(0)),
            lambda: (draft().encode(5, 0, 0, (main, "x")), draft().renumber(), draft().build()),
            lambda: spirv._spirv.carve(binary, None),
        ]
        if sys.version_info[:2] != (3, 15):
            calls += [lambda b=b: spirv.reflect(b).to_dict() for b in (binary, lighting)]
        failed = wrong = 0
        for call in calls:
            expected, successes = call(), 0
            for number in itertools.count():
                _testcapi.set_nomemory(number, number + 1)
                try:
                    result = call()
                except MemoryError:
                    result = None
                finally:
                    _testcapi.remove_mem_hooks()
                failed += result is None
                wrong += result not in (None, expected)
                successes = 0 if result is None else successes + 1
                if successes == 20:
                    break
        print(failed, wrong)
    """)
    assert int(failed) > 100 and int(wrong) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it needs RLIMIT_AS")
def test_running_out_of_memory_raises_memory_error():
    assert in_new_process("""if True:
        import resource, spirv
        from reference import binary_of
        binary = binary_of() + binary_of((1, 1, 2))[20:] * 5_000_000
        text = "OpNop\\n" * 10_000_000
        module, spirv.Editor, spirv.assemble = spirv.Module(binary), spirv.Editor, spirv.assemble
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + 20_000_000, limits[1]))
        for call in (str, spirv.Editor, lambda m: m.uses(1), lambda m: spirv.assemble(text)):
            try:
                call(module)
            except MemoryError:
                print("refused")
        resource.setrlimit(resource.RLIMIT_AS, limits)
        print(module.definition(2).offset)
    """) == [*["refused"] * 4, "20"]


def all_at_once(work):
    barrier = threading.Barrier(THREADS)

    def run(_):
        barrier.wait()
        return work()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(run, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.filterwarnings("ignore::spirv.ShaderWarning")  # any inputs will do
@pytest.mark.parametrize("operation", operations.OPERATIONS, ids=lambda work: work.__name__)
def test_eight_threads_on_one_module(operation):
    module = spirv.Module(BINARY)
    results = all_at_once(lambda: repr(operation(module)))
    assert results == [repr(operation(spirv.Module(BINARY)))] * THREADS


def test_eight_threads_on_one_iterator():
    binary = BINARY + BINARY[20:] * 50
    iterator = spirv.instructions(binary)
    shares = all_at_once(lambda: [(i.offset, i.opcode, i.operands) for i in iterator])
    expected = [(i.offset, i.opcode, i.operands) for i in spirv.instructions(binary)]
    assert sorted(row for share in shares for row in share) == expected


def test_eight_threads_get_the_same_enum_members():
    assert in_new_process("""if True:
        import spirv
        from test_safety import BINARY, all_at_once
        kinds = [name for name in spirv.Grammar.default().kinds if "DebugInfo" in name]
        found = all_at_once(lambda: (
            *(id(i.operands[1]) for i in spirv.Module(BINARY).find("OpExtInst")),
            *(id(getattr(spirv, kind)) for kind in kinds),
        ))
        print(len(set(found)))
    """) == ["1"]


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_importing_leaves_the_gil_off():
    assert in_new_process("import spirv._spirv, sys; print(sys._is_gil_enabled())") == ["False"]


def test_a_cycle_through_a_buffers_owner_is_collected():
    class Owner(bytearray):
        pass

    owner = Owner(SMALL)
    owner.module = spirv.Module(owner)
    owner.parts = owner.module[0], iter(owner.module), spirv.Editor(owner.module)
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


def test_a_long_chain_of_views_is_freed():
    code = """if True:
        import spirv
        module = spirv.load("shaders/scale.comp.spv")
        for _ in range(200_000):
            module = spirv.Module(module.words)
        count = len(module)
        del module
        print(count)"""
    assert in_new_process(code) == [str(len(spirv.load(reference.SHADERS / "scale.comp.spv")))]
