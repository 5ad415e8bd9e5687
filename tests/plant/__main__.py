"""Plants one small random change at a time, and reports those that the tests don't notice.

It works in a scratch copy, and needs a C compiler and `pip install --group plant`.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from changes import Change, draw_changes
from scratch import NOTES, Scratch

ENGINE_TESTS = [
    f"tests/{name}" for name in ("execute", "findings", "races", "running", "drawing", "harness")
]
# The first folder that a file is in gives its tests.
SUBJECTS = {
    "src/_spirv/core/execute": ENGINE_TESTS,
    "src/_spirv/core/raster": ["tests/drawing"],
    "spirv/_execute/drawing": ["tests/drawing", "tests/amber"],
    "spirv/_execute/driver": ["tests/driver", "tests/running"],
    "spirv/_execute": [*ENGINE_TESTS, "tests/display"],
    "src/_spirv/core/analysis/values": [*ENGINE_TESTS, "tests/analysis"],
    "src/_spirv/core/formats": ["tests/formats", *ENGINE_TESTS],
    "src/_spirv/core/packing": ["tests/packing", "tests/reflect"],
    "spirv/_harness": ["tests/harness"],
    "spirv/cli/harness": ["tests/cli"],
    "spirv/testing": ["tests/tools"],
    "spirv/_amber": ["tests/amber"],
    "src/_spirv/core/verify": ["tests/verify"],
    "src/_spirv/core/passes": ["tests/edit"],
    "spirv/_vulkan": ["tests/vulkan", "tests/cli/test_check.py"],
}
GENERATED = {"spirv/_vulkan/registry.py"}
SURVIVORS, CATCHES = NOTES / "survivors.json", NOTES / "catches.json"


def files_in(root, places, *patterns):
    """The files that are named, and those in the folders that are named, relative to the root."""
    found = set()
    for place in (Path(root, place).resolve() for place in places):
        if not place.exists():
            sys.exit(f"{place} doesn't exist")
        found |= {place} if place.is_file() else {p for each in patterns for p in place.rglob(each)}
    return sorted(path.relative_to(root).as_posix() for path in found)


def tests_of(root, source, chosen):
    subjects = (tests for folder, tests in SUBJECTS.items() if source.startswith(f"{folder}/"))
    places = chosen or next(subjects, None) or sys.exit(f"name the tests of {source} with --tests")
    return files_in(root, places, "test_*.py")


def read_notes(path, default):
    return json.loads(path.read_text("utf-8")) if path.exists() else default


def try_changes(scratch, changes, count, chosen_tests):
    """Gives the number of changes that were tried, and those that survived."""
    catches = defaultdict(Counter, {k: Counter(v) for k, v in read_notes(CATCHES, {}).items()})
    tried, survivors = 0, []
    for change in changes:
        tests = tests_of(scratch.root, change.path, chosen_tests)
        scratch.require_passing(tests)
        overall = sum(catches.values(), Counter())
        tests.sort(key=lambda test: (-catches[change.path][test], -overall[test]))
        with scratch.planted(change) as differs:
            if not differs:
                continue
            failure = scratch.first_failure(tests)
        tried += 1
        verdict = f"caught by {failure}" if failure else f"SURVIVED\n{change.as_diff()}"
        print(f"{tried}. {change.path}:{change.line} {verdict}", flush=True)
        if failure:
            catches[change.path][failure.partition("::")[0]] += 1
            CATCHES.write_text(json.dumps(catches), "utf-8")
        else:
            survivors.append(change)
        if tried == count:
            break
    return tried, survivors


def main():
    parser = argparse.ArgumentParser(prog="python tests/plant", description=__doc__)
    parser.add_argument("sources", nargs="*", default=SUBJECTS, help="folders or files to change")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--tests", nargs="+", help="folders or files, if not the subject's")
    parser.add_argument("--again", action="store_true", help="try the last run's survivors")
    arguments = parser.parse_args()
    NOTES.mkdir(parents=True, exist_ok=True)
    os.nice(5)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder).resolve())
        if arguments.again:
            changes = [Change(*fields) for fields in read_notes(SURVIVORS, [])]
        else:
            found = files_in(scratch.root, arguments.sources, "*.[ch]", "*.py")
            sources = sorted(set(found) - GENERATED)
            changes = draw_changes(scratch.root, sources, random.Random(arguments.seed))
        tried, survivors = try_changes(scratch, changes, arguments.count, arguments.tests)
    SURVIVORS.write_text(json.dumps(survivors, indent=1), "utf-8")
    if not tried:
        sys.exit("there was no change to try")
    caught = tried - len(survivors)
    print(f"The tests caught {caught} of {tried} changes: {caught / tried:.0%}")


main()
