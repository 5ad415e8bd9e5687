"""`spirv check FOLDER`: all pipelines of a project, in one report."""

from __future__ import annotations

import json
import os
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .._module.loading import from_buffer
from .._reflect.reflector import reflect
from .._spirv import Error, find_problems
from .._support import files
from .._support.escaping import printable
from .._support.folders import progress_bar
from .._support.tables import Table, format_table
from .._verify.problem import Problem
from .._verify.verifier import verify
from .._vulkan.grouping import Group, Member, groups_of, split_name, without_stages
from .._vulkan.pipelines import Pipeline
from .._vulkan.stages import Stage
from . import baselines
from .baselines import Entry
from .batch import BINARIES, TEXTS
from .streams import grammar_of, protect_inputs, write_text

if TYPE_CHECKING:
    from .._reflect.vulkan_enums import ShaderStage
    from .._vulkan.devices import Device

SCHEMA_VERSION = 1
_SUFFIXES = BINARIES + TEXTS
_UNREADABLE = "unreadable"
_BATCH = 32  # files; one step on several is quicker than all steps on each


class _Found(NamedTuple):
    files: list[str]
    problem: Problem
    device: str | None = None


class _Project:
    def __init__(self, arguments: Namespace, devices: list[Device]) -> None:
        self.grammar, self.devices = grammar_of(arguments), devices
        self.wants_layouts = arguments.json
        self.found: list[_Found] = []
        self.pipelines: list[dict[str, Any]] = []
        self.folders: list[list[str]] = []  # the modules' files in each
        self.skipped: list[str] = []
        self.names: dict[str, str] = {}  # each path, as a baseline has it
        tops = [os.path.realpath(top) for top in arguments.stages]
        try:
            root = os.path.commonpath(tops)
        except ValueError:
            raise Error("folders on several drives need a call each") from None
        seen: set[str] = set()
        for given, top in zip(arguments.stages, tops, strict=True):
            self.search(given, os.path.relpath(top, root), seen)

    def search(self, top: str, top_name: str, seen: set[str]) -> None:
        def name_of(path: str) -> str:
            return os.path.normpath(os.path.join(top_name, os.path.relpath(path, top)))

        def report(path: str, problem: Problem) -> None:
            self.names[path] = name_of(path)
            self.found.append(_Found([path], problem))

        def fail(error: OSError) -> None:
            report(error.filename, Problem(_UNREADABLE, "error", str(error.strerror)))

        for folder, inner, names in os.walk(top, onerror=fail):
            if (folder_name := name_of(folder)) in seen:
                continue
            seen.add(folder_name)
            inner.sort()
            for link in filter(os.path.islink, (os.path.join(folder, name) for name in inner)):
                report(link, Problem("linked folder", "warning", "a link isn't followed"))
            prefix = os.path.join(folder, "")
            name_prefix = "" if folder_name == os.curdir else folder_name + os.sep
            self.folders.append([])
            for name in sorted(names):
                is_module = name.lower().endswith(_SUFFIXES)
                (self.folders[-1] if is_module else self.skipped).append(prefix + name)
                self.names[prefix + name] = name_prefix + name

    @property
    def paths(self) -> list[str]:
        return [path for folder in self.folders for path in folder]

    def check(self) -> None:
        with progress_bar(len(self.paths), "file") as advance:
            for paths in self.folders:
                for batch in _batches(paths):
                    for group in list(self.groups(batch)):
                        self.check_group(group)
                    advance(len(batch))

    def groups(self, paths: list[str]) -> Iterator[Group]:
        members: dict[str, list[Member]] = defaultdict(list)
        faulty: dict[str, list[ShaderStage | None]] = defaultdict(list)
        for path, data in files.prefetched(paths):
            base, _, suffix = os.path.basename(path).rpartition(".")
            stages = self.stages_in(path, data)
            if stages is None:
                name = split_name(base, None)
                faulty[name.stem].append(name.stage)
            elif stages:
                name = split_name(base, {stage.flag for stage in stages})
                members[name.stem] += [Member(path, name.style + suffix, s) for s in stages]
        for stem, some in members.items():
            yield from groups_of(some, faulty[stem])

    def stages_in(self, path: str, data: bytes) -> list[Stage] | None:
        """None for a file with errors, whose reflection may mislead."""
        try:
            module = from_buffer(data or files.read_regular_file(path), self.grammar)._frozen()
            if find_problems(module):
                problems = verify(module)
                self.found += [_Found([path], problem) for problem in problems]
                if any(problem.severity == "error" for problem in problems):
                    return None
            reflection = reflect(module)
        except (Error, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            self.found.append(_Found([path], Problem(_UNREADABLE, "error", cause)))
            return None
        stages, remarks = [], [] if reflection.entry_points else ["it has no entry point"]
        for entry in reflection.entry_points:
            try:
                stages.append(Stage(module, reflection, entry))
            except Error as error:
                remarks.append(str(error))
        self.found += [_Found([path], Problem("no stage", "warning", text)) for text in remarks]
        return stages

    def check_group(self, group: Group) -> None:
        paths = list(dict.fromkeys(member.file for member in group.members))
        row: dict[str, Any] = {"files": paths}
        self.pipelines.append(row)
        if group.doubt:
            self.found.append(_Found(paths, Problem(group.doubt[0], "warning", group.doubt[1])))
        try:
            whole = Pipeline([member.stage for member in group.members])
            problems = whole._find_problems(may_lack_vertex=True)
            self.found += [_Found(paths, problem) for problem in problems]
            for device in self.devices:
                lacks = [problem for problem in whole.check(device) if problem not in problems]
                self.found += [_Found(paths, problem, device.name) for problem in lacks]
                problems += lacks
        except Error as error:
            self.found.append(_Found(paths, Problem("not checked", "error", str(error))))
            row["error"] = str(error)
            return
        if self.wants_layouts:
            try:
                row |= whole._layout_and_needs()
            except Error as error:  # the verdict mustn't depend on the report's form
                row["error"] = str(error)

    def entry(self, found: _Found) -> Entry:
        rule = found.problem.rule
        # The reader's messages give places in the file, and the system's depend on the system.
        message = "it can't be read" if rule == _UNREADABLE else found.problem.message
        return baselines.entry_for((self.names[path] for path in found.files), rule, message)


def _batches(paths: list[str]) -> Iterator[list[str]]:
    """Parts that no pipeline spans, so that few modules are in memory at once."""
    parts: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        parts[without_stages(os.path.basename(path).rpartition(".")[0])].append(path)
    batch: list[str] = []
    for part in parts.values():
        batch += part
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


def check_folders(arguments: Namespace, devices: list[Device]) -> int:
    if others := [name for name in arguments.stages if not os.path.isdir(name)]:
        raise Error(printable(f"{others[0]} is no folder: give folders, or one pipeline's stages"))
    unused = Counter() if arguments.baseline is None else baselines.read(arguments.baseline)
    project = _Project(arguments, devices)
    if not project.paths and all(found.problem.severity != "error" for found in project.found):
        places, endings = ", ".join(arguments.stages), " or ".join(_SUFFIXES)
        raise Error(printable(f"no file in {places} has a name that ends in {endings}"))
    _protect_files(arguments, project.paths)
    project.check()
    project.found.sort(key=lambda found: found.files)
    if arguments.write_baseline is not None:
        unused = Counter(map(project.entry, project.found))
        baselines.write(arguments.write_baseline, unused)
    new: list[_Found] = []
    accepted: list[_Found] = []
    for found in project.found:
        entry = project.entry(found)
        (accepted if unused[entry] > 0 else new).append(found)
        unused[entry] -= 1
    report = _Report(project, new, accepted, +unused)
    has_baseline = (arguments.baseline, arguments.write_baseline) != (None, None)
    write_text(arguments.output, report.to_json() if arguments.json else report.text(has_baseline))
    return int(report.errors > 0)


def _protect_files(arguments: Namespace, modules: list[str]) -> None:
    inputs = [*modules, *(arguments.device or ()), *(arguments.grammar or ())]
    protect_inputs(arguments.output, [*inputs, arguments.baseline or ""])
    if (written := arguments.write_baseline) is not None:
        protect_inputs(written, inputs)
        if written in ("", "-") or os.path.realpath(written) == os.path.realpath(arguments.output):
            raise Error("--write-baseline needs a file, and another than the report's")


class _Report(NamedTuple):
    project: _Project
    new: list[_Found]
    accepted: list[_Found]
    gone: Counter[Entry]

    @property
    def errors(self) -> int:
        return sum(found.problem.severity == "error" for found in self.new)

    def causes(self) -> list[dict[str, Any]]:
        """Errors first, and then the most frequent."""
        causes: dict[tuple[str, str, str | None], list[_Found]] = defaultdict(list)
        for found in self.new:
            causes[found.problem.severity, found.problem.rule, found.device].append(found)
        return [
            {
                "count": len(some),
                "severity": severity,
                "rule": rule,
                "device": device,
                "example": some[0].problem.message,
            }
            for (severity, rule, device), some in sorted(
                causes.items(), key=lambda cause: (cause[0][0], -len(cause[1]))
            )
        ]

    def text(self, has_baseline: bool) -> str:
        lines = [f"{printable(', '.join(found.files))}: {found.problem}" for found in self.new]
        for (paths, rule, message), count in sorted(self.gone.items()):
            times = f" ({count} times)" if count > 1 else ""
            gone = f"in the baseline, but no longer found{times}: {message} [{rule}]"
            lines.append(printable(f"{', '.join(paths)}: note: {gone}"))
        if causes := self.causes():
            table = Table("By cause", tuple(causes[0]), [tuple(c.values()) for c in causes])
            lines += ["", format_table(table), ""]
        if self.project.skipped:
            kinds = Counter(os.path.splitext(path)[1] for path in self.project.skipped)
            counts = (f"{count} {kind or 'without one'}" for kind, count in sorted(kinds.items()))
            lines.append(printable(f"not read, for their extensions: {', '.join(counts)}"))
        totals = {"files": len(self.project.paths), "pipelines": len(self.project.pipelines)}
        if has_baseline:
            totals |= {"accepted": len(self.accepted), "no longer found": self.gone.total()}
        totals |= {"errors": self.errors, "warnings": len(self.new) - self.errors}
        lines.append(", ".join(f"{name}: {count}" for name, count in totals.items()))
        return "\n".join(lines) + "\n"

    def to_json(self) -> str:
        def plain(some: list[_Found]) -> list[dict[str, object]]:
            return [{"files": f.files, "device": f.device} | f.problem._plain() for f in some]

        report = {
            "schema_version": SCHEMA_VERSION,
            "pipelines": self.project.pipelines,
            "problems": plain(self.new),
            "accepted": plain(self.accepted),
            "no_longer_found": baselines.plain(self.gone),
            "causes": self.causes(),
            "not_read": self.project.skipped,
        }
        return json.dumps(report) + "\n"
