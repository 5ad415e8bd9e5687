"""spirv run: the files to try, and the report on them."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import chain

from ..._execute.coverage.lcov import to_lcov
from ..._spirv import Error
from ..._support.escaping import printable
from ..._support.folders import expand
from ..._verify.problem import Problem
from ..batch import BINARIES, TEXTS
from ..streams import grammar_of, protect_inputs, write_text
from .messages import SCHEMA_VERSION, line_of
from .shaders import SOURCES, require_numpy
from .trials import Settings, Trial, lost
from .workers import in_processes

_SUFFIXES = (".amber", ".vkscript", *BINARIES, *TEXTS, *SOURCES)


class _Progress:
    """The last line of a terminal. It needs no tqdm, and makes way for the report's lines."""

    def __init__(self, total: int) -> None:
        self.total, self.width = total, 0
        self.is_seen = total > 1 and sys.stderr is not None and sys.stderr.isatty()

    def _put(self, text: str) -> None:
        if self.is_seen:
            print(f"\r{text:{self.width}}\r{text}", end="", file=sys.stderr, flush=True)
        self.width = len(text)

    def show(self, done: int, failed: int) -> None:
        self._put(f"{done:,} of {self.total:,} files, {failed:,} failed")

    def close(self) -> None:
        self._put("")


def _find(targets: list[str]) -> tuple[list[str], list[Trial]]:
    """Each file once, and a failure for each target that gives none."""
    paths: dict[str, str] = {}
    failures: list[Trial] = []

    def fail(path: str, cause: str) -> None:
        failures.append(Trial(path))
        failures[-1].add(Problem("input", "error", cause))

    for target in targets:
        before = len(failures)
        found = list(expand(target, _SUFFIXES, fail))
        if not found and len(failures) == before:
            fail(target, "it holds no Amber script, module or shader source")
        for path in found:
            if os.path.exists(path) and not os.path.isfile(path) and path != target:
                fail(path, "not a regular file")
            else:
                paths.setdefault(os.path.realpath(path), path)
    return list(paths.values()), failures


def _trials(settings: Settings, paths: list[str]) -> AbstractContextManager[Iterator[Trial]]:
    if len(paths) > 1:
        return in_processes(settings.try_file, paths, lost)
    return nullcontext(map(settings.try_file, paths))


def _judge(trial: Trial, arguments: Namespace) -> str:
    """Makes a warning of what the user lets pass, and gives the file's status."""
    is_excused = trial.is_left_out and trial.path not in arguments.paths
    skips = [
        message
        for message in trial.messages
        if is_excused or (arguments.allow_skips and message["rule"] == "unsupported")
    ]
    for message in skips:
        message.update(severity="warning", message=f"skipped: {message['message']}")
    if any(message["severity"] == "error" for message in trial.messages):
        return "failed"
    return "skipped" if skips else "passed"


def _lines(trial: Trial, seed: int) -> Iterator[str]:
    for message in trial.messages:
        notes = [f"from {trial.path}"] * (message["file"] != trial.path)
        if message["entry_point"] not in (None, "main"):
            notes.append(f"entry point {message['entry_point']}")
        if trial.has_made_up_inputs and message.get("kind") not in (None, "unsupported"):
            notes.append(f"on made-up inputs, seed {seed}")
        yield line_of(message, f" ({'; '.join(notes)})" * bool(notes))


def run_files(arguments: Namespace) -> int:
    require_numpy()
    grammar_of(arguments)  # a bad one is one error, and not one for each file
    if "-" in arguments.paths and len(arguments.paths) > 1:
        raise Error("standard input can't be one of several files")
    paths, failures = _find(arguments.paths)
    if arguments.lcov:
        protect_inputs(arguments.lcov, paths)
    settings = Settings(
        not arguments.no_check,
        tuple(arguments.ignore or ()),
        arguments.engine,
        arguments.seed,
        bool(arguments.lcov),
        tuple(arguments.grammar or ()),
    )
    totals = Counter(dict.fromkeys(("passed", "failed", "skipped", "errors", "warnings"), 0))
    done: list[tuple[Trial, str]] = []
    progress = _Progress(len(paths) + len(failures))
    with _trials(settings, paths) as trials, closing(progress):
        progress.show(0, 0)
        for trial in chain(failures, trials):
            done.append((trial, status := _judge(trial, arguments)))
            totals.update([status, *(f"{message['severity']}s" for message in trial.messages)])
            if trial.messages and not arguments.json:
                progress.close()
                write_text("-", "".join(_lines(trial, settings.seed)))
            progress.show(len(done), totals["failed"])
    report = _as_json if arguments.json else _summary
    write_text("-", report(done, totals, settings.seed))
    if all(trial.is_left_out for trial, _ in done) and not totals["failed"]:
        raise Error("no file has a stage, so nothing ran")
    if arguments.lcov:
        if not (builds := [build for trial, _ in done for build in trial.builds]):
            raise Error(
                printable(f"nothing with source lines ran, so {arguments.lcov} wasn't written")
            )
        write_text(arguments.lcov, to_lcov(builds))
    return int(totals["failed"] > 0)


def _summary(done: list[tuple[Trial, str]], totals: Counter[str], seed: int) -> str:
    text = ", ".join(f"{name}: {count:,}" for name, count in totals.items()) + "\n"
    if made_up := sum(trial.has_made_up_inputs for trial, _ in done):
        files = "1 file" if made_up == 1 else f"{made_up:,} files"
        return f"{files} ran on made-up inputs, with the seed {seed}\n{text}"
    return text


def _as_json(done: list[tuple[Trial, str]], totals: Counter[str], seed: int) -> str:
    files = [
        {
            "path": trial.path,
            "status": status,
            "made_up_inputs": trial.has_made_up_inputs,
            "problems": trial.messages,
        }
        for trial, status in done
    ]
    report = {"schema_version": SCHEMA_VERSION, "seed": seed, "files": files, "summary": totals}
    return json.dumps(report, indent=2) + "\n"
