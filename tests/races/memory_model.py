"""Vulkan's memory model, relation by relation, for one execution of a small program.

It follows the appendix "Memory Model" of the specification, and is meant to be read beside it.
All accesses to a location use one reference, and the queue family is the whole device.
"""

import itertools
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

STORAGE_CLASSES = ("buffer", "workgroup", "image")


class Scope(IntEnum):
    INVOCATION = 0
    SUBGROUP = 1
    WORKGROUP = 2
    DEVICE = 3


class Thread(NamedTuple):
    workgroup: int
    subgroup: int
    lane: int

    def shares(self, scope, other):
        """Whether both are in one instance of the scope."""
        depth = Scope.DEVICE - scope
        return self[:depth] == other[:depth]


class Location(NamedTuple):
    storage: str
    index: int


@dataclass(frozen=True)
class Operation:
    """An access, a fence or a control barrier. `thread` is None where all threads run it."""

    thread: Thread | None
    location: Location | None = None
    reads: bool = False
    writes: int | None = None  # a value that no other write gives this location
    awaits: int | None = None  # an atomic read that repeats until it sees this value or a later one
    atomic: bool = False
    non_private: bool = False
    coherent: bool = False  # MakePointerAvailable or MakePointerVisible, or those of texels
    scope: Scope = Scope.INVOCATION
    execution: Scope | None = None  # of a control barrier
    # The memory semantics.
    acquire: bool = False
    release: bool = False
    classes: frozenset = frozenset()
    make_available: bool = False
    make_visible: bool = False


@dataclass(eq=False)
class Event:
    """One thread's run of an operation, or an availability or visibility operation of that."""

    thread: Thread
    operation: Operation
    step: int  # the operation's place in the program, which the threads of a barrier share
    seen: int | None = None  # what an atomic read
    flushes: str | None = None  # the storage class that it makes available
    refreshes: str | None = None  # the storage class that it makes visible

    def __getattr__(self, name):
        return getattr(self.operation, name)

    @property
    def storage(self):
        return self.location.storage if self.location else self.flushes or self.refreshes


def with_implicit_operations(event):
    """MakeAvailable acts before its instruction, and MakeVisible after it."""
    implicit = event.thread, Operation(event.thread, scope=event.scope), event.step
    classes = sorted(event.classes)
    yield from (Event(*implicit, flushes=name) for name in classes if event.make_available)
    yield event
    yield from (Event(*implicit, refreshes=name) for name in classes if event.make_visible)


def same_location(a, b):
    if a.location is None or a.location != b.location:
        return False
    return a.storage != "workgroup" or a.thread.shares(Scope.WORKGROUP, b.thread)


def in_each_others_scope(a, b):
    return a.thread.shares(min(a.scope, b.scope), b.thread)


def mutually_ordered(a, b):
    both_atomic = a.atomic and b.atomic
    return a is not b and both_atomic and same_location(a, b) and in_each_others_scope(a, b)


def is_non_private(access):
    return access.atomic or access.non_private


def transitive_closure(pairs):
    later = {}
    for a, b in pairs:
        later.setdefault(a, set()).add(b)
    for middle, successors in itertools.product(later, later.values()):
        if middle in successors:
            successors |= later[middle]
    return {(a, b) for a, successors in later.items() for b in successors}


class Execution:
    """The relations among events, of which each thread's are given in program order."""

    def __init__(self, events):
        self.events = [each for event in events for each in with_implicit_operations(event)]
        self.accesses = [event for event in self.events if event.location]
        self.atomics = [event for event in self.accesses if event.atomic]
        pairs = itertools.combinations(self.events, 2)
        self.program_order = {(a, b) for a, b in pairs if a.thread == b.thread}
        self.synchronizes_with = {*self.through_atomics(), *self.through_control_barriers()}
        self.happens_before = set(self.program_order)
        for count in range(1, len(STORAGE_CLASSES) + 1):
            for classes in itertools.combinations(STORAGE_CLASSES, count):
                self.happens_before |= self.inter_thread_happens_before(set(classes))

    def is_or_precedes(self, a, b):
        return a is b or (a, b) in self.program_order

    def barriers(self):
        return [event for event in self.events if event.classes and not event.location]

    def release_sequence(self, head):
        """The head, and the unbroken run of read-modify-writes in its scoped modification order."""
        sequence, last = [head], head
        updates = {e.seen: e for e in self.atomics if e.writes and same_location(e, head)}
        while last := updates.get(last.writes):
            if mutually_ordered(head, last):
                sequence.append(last)
        return sequence

    def through_atomics(self):
        """Each side is the atomic itself, or a barrier that names the atomic's storage class."""
        for write, read in itertools.permutations(self.atomics, 2):
            if not (write.writes and read.reads and mutually_ordered(write, read)):
                continue
            if read.seen not in [event.writes for event in self.release_sequence(write)]:
                continue
            barriers = [event for event in self.barriers() if write.storage in event.classes]
            before = [event for event in barriers if (event, write) in self.program_order]
            after = [event for event in barriers if (read, event) in self.program_order]
            for a, b in itertools.product([write, *before], [read, *after]):
                if a.release and b.acquire and in_each_others_scope(a, b):
                    yield a, b

    def through_control_barriers(self):
        controls = [event for event in self.events if event.execution]
        for mine, yours in itertools.permutations(controls, 2):
            if mine.step != yours.step or not mine.thread.shares(mine.execution, yours.thread):
                continue
            before = [event for event in self.barriers() if self.is_or_precedes(event, mine)]
            after = [event for event in self.barriers() if self.is_or_precedes(yours, event)]
            for a, b in itertools.product(before, after):
                if a.release and b.acquire and in_each_others_scope(a, b):
                    yield a, b

    def inter_thread_happens_before(self, classes):
        naming = {event for event in self.events if classes <= event.classes}
        affected = naming | {event for event in self.events if event.storage in classes}
        edges = {(a, b) for a, b in self.synchronizes_with if a in naming and b in naming}
        for a, b in self.program_order:
            if a in affected and b in naming and b.release:
                edges.add((a, b))
            if a in naming and a.acquire and b in affected:
                edges.add((a, b))
        return transitive_closure(edges)

    def chains(self, links, starts, follows):
        """For each domain, the links at which a chain that widens from one of `starts` has it."""
        reached = {}
        for domain in Scope.SUBGROUP, Scope.WORKGROUP, Scope.DEVICE:
            extending = {
                link
                for narrower, ends in reached.items()
                for end, link in itertools.product(ends, links)
                if follows(end, link) and end.thread.shares(narrower, link.thread)
            }
            reached[domain] = {link for link in {*starts, *extending} if link.scope >= domain}
        return reached

    def operands_cover(self, event, access):
        return (event.atomic or event.coherent) and same_location(event, access)

    def makes_available(self, event, write):
        return event.flushes == write.storage or (
            event.writes and self.operands_cover(event, write)
        )

    def makes_visible(self, event, read):
        return event.refreshes == read.storage or (event.reads and self.operands_cover(event, read))

    def availability_chains(self, write):
        links = [event for event in self.events if self.makes_available(event, write)]
        starts = [link for link in links if self.is_or_precedes(write, link)]
        return self.chains(links, starts, lambda end, link: (end, link) in self.happens_before)

    def visibility_chains(self, read):
        """These are followed backwards, from the read."""
        links = [event for event in self.events if self.makes_visible(event, read)]
        starts = [link for link in links if self.is_or_precedes(link, read)]
        return self.chains(links, starts, lambda end, link: (link, end) in self.happens_before)

    def needs_only_order(self, earlier):
        return earlier.reads

    def location_ordered(self, x, y):
        if x.thread == y.thread:
            return (x, y) in self.happens_before
        if not (is_non_private(x) and is_non_private(y)):
            return False
        if self.needs_only_order(x) and (x, y) in self.happens_before:
            return True
        if not x.writes:
            return False
        visible = self.visibility_chains(y)
        for domain, ends in self.availability_chains(x).items():
            targets = [y] if y.writes else visible[domain]
            if x.thread.shares(domain, y.thread) and any(
                pair in self.happens_before for pair in itertools.product(ends, targets)
            ):
                return True
        return False

    def conflicts(self):
        for x, y in itertools.combinations(self.accesses, 2):
            if same_location(x, y) and (x.writes or y.writes) and not mutually_ordered(x, y):
                yield x, y

    def data_races(self):
        ordered = self.location_ordered
        return [(x, y) for x, y in self.conflicts() if not ordered(x, y) and not ordered(y, x)]

    def unordered_conflicts(self):
        return [(x, y) for x, y in self.conflicts() if not {(x, y), (y, x)} & self.happens_before]

    def verdict(self):
        """The gravest kind of finding that the execution deserves."""
        if self.unordered_conflicts():
            return "data race"
        return "missing visibility" if self.data_races() else None
