"""One command on many files: on all cores, and on past a bad one."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._module.loading import blame
from .._spirv import Error
from .._support import files
from .._support.escaping import printable
from .streams import complain, explain, protect_inputs, reading, write_binary, write_text

BINARIES, TEXTS = (".spv", ".spirv"), (".spvasm",)
_CHUNK = 16


class Output(NamedTuple):
    content: str | bytes
    status: int = 0
    is_colored: bool = False


class Task(NamedTuple):
    """`convert` gets a file's bytes and its name. A folder stands for its files with `suffixes`.

    The outputs for many files go into files of their own with the `new_suffix`; or, if that is
    None, into one report.
    """

    convert: Callable[[bytes, str], Output]
    suffixes: tuple[str, ...]
    new_suffix: str | None


def is_single(arguments: Namespace) -> bool:
    """A pattern counts as many, because Windows's shells pass it on as it is."""
    (name, *others) = arguments.files or ["-"]
    return not others and not os.path.isdir(name) and (os.path.exists(name) or "*" not in name)


def run_task(arguments: Namespace, task: Task, default_output: str = "-") -> int:
    if not is_single(arguments):
        return _Batch(arguments, task).run()
    (name,) = arguments.files or ["-"]
    with reading(name) as data:
        content, status, is_colored = task.convert(data, name)
    if isinstance(content, str):
        write_text(arguments.output or default_output, content, is_colored)
    else:
        write_binary(arguments.output or default_output, content)
    return status


class _Batch:
    def __init__(self, arguments: Namespace, task: Task) -> None:
        from .._support.folders import expand

        self.command, self.output = arguments.command, arguments.output or "-"
        self.task, self.status = task, 0
        self.folders: set[str] = set()  # those that are known to exist
        if "-" in arguments.files:
            raise Error("standard input can't be one of several files")
        if self.output == "-" and task.new_suffix == ".spv":
            raise Error("several binaries need a folder: pass -o DIR")
        found = (
            path
            for target in arguments.files
            for path in expand(
                target, task.suffixes, lambda path, cause: self.fail(f"{path}: {cause}")
            )
        )
        self.paths = list(dict.fromkeys(found))
        if not self.paths and not self.status:
            raise Error(
                f"no file in {', '.join(arguments.files)} has a name that ends in "
                f"{' or '.join(task.suffixes)}"
            )
        self.targets: dict[str, str] = {}
        self.in_place: set[str] = set()  # the inputs that their outputs replace
        if task.new_suffix is None:
            protect_inputs(self.output, self.paths)
        elif self.output != "-" and self.paths:
            self.plan_targets(arguments.files, task.new_suffix)

    def fail(self, message: str) -> None:
        complain(
            f"spirv {self.command}: {printable(message) if chr(10) not in message else message}"
        )
        self.status = 1

    def plan_targets(self, given: list[str], suffix: str) -> None:
        """The tree below the one folder that was given, or else below the one that holds all."""
        folders = [os.path.abspath(name) for name in given if os.path.isdir(name)]
        try:
            root = os.path.commonpath(
                [*folders, *(os.path.dirname(os.path.abspath(path)) for path in self.paths)]
            )
        except ValueError:
            raise Error("files on several drives have no tree to mirror") from None
        inputs = self.without_earlier_outputs(root, set(given))
        sources: dict[str, str] = {}
        for path in inputs:
            stem, old = os.path.splitext(os.path.abspath(path)[len(root) :].lstrip(os.sep))
            target = os.path.join(
                self.output, stem + old * (old.lower() not in BINARIES + TEXTS) + suffix
            )
            if sources.setdefault(target, path) == path:
                self.targets[path] = target
            else:
                self.fail(f"{path}: {target} is already the output for {sources[target]}")
        self.paths = list(self.targets)
        self.check_targets(inputs)

    def without_earlier_outputs(self, root: str, named: set[str]) -> list[str]:
        """A search of the tree also finds what the last call left in an output folder inside it."""
        from .._support.folders import is_below

        if self.task.new_suffix not in self.task.suffixes or not is_below(self.output, root):
            return self.paths
        return [
            path
            for path in self.paths
            if path in named or not (is_below(path, self.output) and self.is_converted(path))
        ]

    def is_converted(self, path: str) -> bool:
        try:
            data = files.read_regular_file(path)
            return self.task.convert(data, path).content == data
        except (Error, OSError):
            return False  # it stays an input, and is reported in its turn

    def check_targets(self, inputs: list[str]) -> None:
        """An output may replace the input that it was made from, and no other."""
        replaced = {
            path: old for path, target in self.targets.items() if (old := files.identity(target))
        }
        identities = {path: files.identity(path) for path in inputs} if replaced else {}
        input_of = {identity: path for path, identity in identities.items()}
        for path, old in replaced.items():
            if old == identities[path]:
                self.in_place.add(path)
            elif old in input_of:
                clash = f"the output for {path} would replace the input {input_of[old]}"
                raise Error(printable(f"{clash}, so nothing was written: pass another -o"))

    def work(self, paths: list[str]) -> list[Output | str]:
        """For each file its output, or the message of its failure."""
        done: list[Output | str] = []
        for path, data in files.prefetched(paths):
            try:
                done.append(self.convert(path, data or files.read_regular_file(path)))
            except (Error, OSError) as error:
                if isinstance(error, Error):
                    blame(error, path)
                done.append(explain(error))
        return done

    def convert(self, path: str, data: bytes) -> Output:
        output = self.task.convert(data, path)
        if path in self.targets:
            target, content = self.targets[path], output.content
            if (folder := os.path.dirname(target)) not in self.folders:
                os.makedirs(folder, exist_ok=True)
                self.folders.add(folder)
            # Waiting for the disk pays only where the input would otherwise be at risk.
            durable = path in self.in_place
            files.write_atomically(
                target, files.encode(content) if isinstance(content, str) else content, durable
            )
            return Output("", output.status)
        return (
            output
            if self.task.new_suffix is None
            else output._replace(content=f"==> {printable(path)} <==\n{output.content!s}\n")
        )

    def outputs(self) -> Iterator[Output | str]:
        """In the order of the paths, with a few chunks in the works at any time."""
        from collections import deque
        from concurrent.futures import Future, ThreadPoolExecutor

        from .._support.folders import progress_bar

        cores = os.cpu_count() or 1
        size = max(1, min(_CHUNK, len(self.paths) // (4 * cores)))
        pending: deque[Future[list[Output | str]]] = deque()
        with ThreadPoolExecutor(cores) as pool, progress_bar(len(self.paths), "file") as advance:
            for start in range(0, len(self.paths) + 2 * cores * size, size):
                if chunk := self.paths[start : start + size]:
                    pending.append(pool.submit(self.work, chunk))
                if pending and (not chunk or len(pending) > 2 * cores):
                    yield from (done := pending.popleft().result())
                    advance(len(done))

    def run(self) -> int:
        report = []
        for output in self.outputs():
            if isinstance(output, str):
                self.fail(output)
                continue
            self.status = max(self.status, output.status)
            if self.output == "-" and output.content:
                write_text("-", str(output.content), output.is_colored)
            elif output.content:
                report.append(str(output.content))
        if self.output != "-" and self.task.new_suffix is None:
            write_text(self.output, "".join(report))
        return self.status
