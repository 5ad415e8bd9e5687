"""scan: many modules as tables."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from .._binary.rows import DescriptorRow
from .._module.loading import from_buffer
from .._module.module import Module
from .._reflect.vulkan_enums import DescriptorType
from .._spirv import Error, builtin
from .._support import files
from .._support.display_hook import Displayable
from .._support.escaping import encodable
from .._support.folders import expand, progress_bar
from .._support.public import public

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar

Columns = dict[str, list[Any]]
PathName = str | os.PathLike[str]

SUFFIXES = (".spv", ".spirv", ".spvasm")
_COLUMNS = {
    "modules": (
        "path",
        "size",
        "version",
        "generator",
        "bound",
        "instructions",
        "functions",
        "entry_points",
        "stages",
    ),
    "opcodes": ("path", "opcode", "opname", "count"),
    "capabilities": ("path", "capability"),
    "bindings": ("path", "set", "binding", "descriptor_type", "count", "name", "type_name"),
    "errors": ("path", "error"),
}
_DESCRIPTOR_NAMES: dict[int | None, str] = {int(kind): kind.name for kind in DescriptorType}
_OP_FUNCTION = builtin.look_up("Op", "OpFunction") or 0
_OP_GRAPH_ENTRY = builtin.look_up("Op", "OpGraphEntryPointARM") or 0
_MAX_BATCH = 256


def _empty(table: str) -> Any:
    return field(default_factory=lambda: {name: [] for name in _COLUMNS[table]})


@public
@dataclass(repr=False)
class Scan(Displayable):
    """Five tables, each a dict of columns that `pandas.DataFrame` takes. All have a `path`."""

    modules: Columns = _empty("modules")  # noqa: RUF009
    opcodes: Columns = _empty("opcodes")  # noqa: RUF009
    capabilities: Columns = _empty("capabilities")  # noqa: RUF009
    bindings: Columns = _empty("bindings")  # noqa: RUF009
    errors: Columns = _empty("errors")  # noqa: RUF009

    def __repr__(self) -> str:
        rows = (f"{len(table['path']):,} {name}" for name, table in vars(self).items())
        return f"<Scan with rows: {', '.join(rows)}>"


def scan(
    folder_or_paths: PathName | Iterable[PathName],
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    progress: bool = True,
    grammar: Grammar | None = None,
) -> Scan:
    """Tabulates the modules in folders, globs or paths. A bad file becomes a row of `errors`.

    A folder gives its *.spv, *.spirv and *.spvasm files at any depth, sorted. The work runs on
    `workers` threads, or in batches on `executor`. With tqdm installed, a long run shows a bar.
    """
    if workers is not None and workers < 1:
        raise Error(f"workers must be at least 1, not {workers}")
    result = Scan()
    single = isinstance(folder_or_paths, (str, os.PathLike))
    targets: Iterable[Any] = [folder_or_paths] if single else folder_or_paths  # type: ignore[assignment]
    on_error = partial(_add_error, result)
    named = (expand(os.fsdecode(target), SUFFIXES, on_error) for target in targets)
    paths = list(dict.fromkeys(chain.from_iterable(named)))
    width = workers or (64 if executor else os.cpu_count() or 1)
    size = max(1, min(_MAX_BATCH, len(paths) // (4 * width)))
    with ExitStack() as stack:
        stop = None
        if executor is None:
            executor, stop = stack.enter_context(ThreadPoolExecutor(width)), threading.Event()
            stack.callback(stop.set)
        advance = stack.enter_context(progress_bar(len(paths), "file", progress))
        # Dask gives equal calls one result, which would be stale once a file has changed.
        run = os.urandom(16)
        pending: deque[Future[Scan]] = deque()
        stack.callback(lambda: [future.cancel() for future in pending])
        # A few batches ahead keep the workers busy, and results come in the order of the paths.
        for start in range(0, len(paths) + 2 * width * size, size):
            if batch := paths[start : start + size]:
                pending.append(executor.submit(_scan_batch, batch, grammar, stop, run))
            if pending and (not batch or len(pending) > 2 * width):
                part = pending[0].result()
                pending.popleft()
                for name, table in vars(part).items():
                    for column, values in table.items():
                        getattr(result, name)[column] += values
                advance(len(part.modules["path"]) + len(part.errors["path"]))
    return result


def _add_error(tables: Scan, path: str, cause: object) -> None:
    _add_row(tables.errors, encodable(path), encodable(str(cause)))


def _add_row(table: Columns, *values: Any) -> None:
    for column, value in zip(table.values(), values, strict=True):
        column.append(value)


def _scan_batch(
    paths: list[str], grammar: Grammar | None, stop: threading.Event | None, run: bytes
) -> Scan:
    tables = Scan()
    for path, data in files.prefetched(paths):
        if stop is not None and stop.is_set():
            break
        try:
            module = from_buffer(data or files.read_regular_file(path), grammar)
            _tabulate(tables, encodable(path), module)
        except ValueError as error:  # ours, or a path that no file can have
            _add_error(tables, path, error)
        except OSError as error:
            _add_error(tables, path, error.strerror)
    names, opcodes = _opnames(grammar), tables.opcodes["opcode"]
    tables.opcodes["opname"] = [names.get(opcode) or str(opcode) for opcode in opcodes]
    return tables


@lru_cache(maxsize=8)
def _opnames(grammar: Grammar | None) -> dict[int, str]:
    return dict((builtin if grammar is None else grammar._tables).opname())


def _tabulate(tables: Scan, path: str, module: Module) -> None:
    """Adds no row until all that can fail is done."""
    opcodes, counts, capabilities, stages, descriptors = module._summary()
    bindings = [
        (path, row.set, row.binding, _DESCRIPTOR_NAMES[row.descriptor_type], _count(module, row),
         encodable(row.name), encodable(row.type_name))
        for row in descriptors
    ]  # fmt: skip
    functions = counts[opcodes.index(_OP_FUNCTION)] if _OP_FUNCTION in opcodes else 0
    graphs = counts[opcodes.index(_OP_GRAPH_ENTRY)] if _OP_GRAPH_ENTRY in opcodes else 0
    generator = module.generator
    _add_row(
        tables.modules, path, module.words.nbytes, "{}.{}".format(*module.version),
        f"{generator.vendor} {generator.tool}".rstrip(), module.bound, len(module), functions,
        len(stages) + graphs, " ".join(dict.fromkeys(stages)),
    )  # fmt: skip
    tables.opcodes["path"] += [path] * len(opcodes)
    tables.opcodes["opcode"] += opcodes
    tables.opcodes["count"] += counts
    tables.capabilities["path"] += [path] * len(capabilities)
    tables.capabilities["capability"] += capabilities
    for row in bindings:
        _add_row(tables.bindings, *row)


def _count(module: Module, row: DescriptorRow) -> int | None:
    if row.count is not None:
        return row.count or None
    from .._analysis.types import ARRAYS

    type, count = module.type(row.type_id), 1
    while type.opcode in ARRAYS and type.element:
        if type.count is None:
            return None
        count, type = count * type.count, type.element
    return count
