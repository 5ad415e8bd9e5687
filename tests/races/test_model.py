"""The engine agrees with a plain reading of Vulkan's memory model, on generated programs."""

import collections

import hand_overs
import pytest
import recorded_runs
import reference
from memory_model import Execution, same_location


class UpdatesAreWrites(Execution):
    """To the letter, a read-modify-write is a read, so what follows it needs no visibility of its
    write. The engine holds it to the rules of a write.
    """

    def needs_only_order(self, earlier):
        return not earlier.writes


class OperandsServeOneAccess(UpdatesAreWrites):
    """An atomic or coherent access also makes other accesses to its location available or visible.
    The engine doesn't always count that.
    """

    def operands_cover(self, event, access):
        return event is access and super().operands_cover(event, access)


class WritesEndTheHistory(Execution):
    """Location order isn't transitive, but the engine forgets what came before a write."""

    def data_races(self):
        def is_hidden(x, y):
            writes = [z for z in self.accesses if z.writes and same_location(x, z)]
            return any({(x, z), (z, y)} <= self.happens_before for z in writes)

        races = super().data_races()
        return [(x, y) for x, y in races if not is_hidden(x, y) and not is_hidden(y, x)]


# Each only decides between `missing visibility` and no finding.
KNOWN_DIFFERENCES = [UpdatesAreWrites, OperandsServeOneAccess, WritesEndTheHistory]


def gravest_kind(findings):
    kinds = {finding.kind for finding in findings}
    assert kinds <= {"data race", "missing visibility"}, findings
    return min(kinds, default=None)


def compare(seeds):
    verdicts, known, wrong = collections.Counter(), [], {}
    for seed in seeds:
        findings, events = recorded_runs.run(hand_overs.generate(seed))
        expected, found = Execution(events).verdict(), gravest_kind(findings)
        verdicts[expected] += 1
        if found == expected:
            continue
        if any(reading(events).verdict() == found for reading in KNOWN_DIFFERENCES):
            known.append(seed)
        else:
            wrong[seed] = f"{found}, but the model says {expected}"
    assert wrong == {}
    assert len(known) < len(seeds) / 40, known
    assert len(verdicts) == 3 and min(verdicts.values()) > len(seeds) / 10, verdicts


def test_hundreds_of_programs_get_the_models_verdict():
    compare(range(300))


@pytest.mark.thorough
def test_thousands_of_programs_get_the_models_verdict():
    compare(range(300, 4000))


@pytest.mark.thorough
def test_the_programs_are_valid():
    for seed in range(150):
        module = recorded_runs.assemble(hand_overs.generate(seed))
        reference.run("spirv-val", "--target-env", "vulkan1.3", "-", input=bytes(module))
