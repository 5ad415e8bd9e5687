"""Seeded programs that hand data from thread to thread soundly, and then get a few flaws.

A program is a list of operations in an order in which they could run, so none waits forever.
"""

import itertools
import random
from dataclasses import replace

from memory_model import STORAGE_CLASSES, Location, Operation, Scope, Thread

PLACES = [Thread(*place) for place in itertools.product(range(3), range(2), range(3))]
DATA_SLOTS = 2  # in each storage class; the flags come after them


def narrowest_scope(*threads):
    shared = (s for s in Scope if s and all(threads[0].shares(s, other) for other in threads))
    return next(shared)


def is_valid(operation):
    """Vulkan's rules for memory operands, scopes and semantics."""
    o = operation
    orders = o.acquire or o.release
    is_plain, is_fence = o.location and not o.atomic, not o.location and not o.execution
    return not (
        orders != bool(o.classes)
        or (o.make_available and not o.release)
        or (o.make_visible and not o.acquire)
        or (o.location and ((o.acquire and not o.reads) or (o.release and not o.writes)))
        or (o.coherent and not (is_plain and o.non_private))
        or (is_plain and orders)
        or (is_fence and not orders)
        or (o.scope == Scope.INVOCATION and (orders or o.coherent))
    )


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.program, self.last_values = [], {}
        self.threads = self.place_threads()
        self.widest = narrowest_scope(*self.threads)
        slots = range(self.random.choice([1, 1, DATA_SLOTS]))
        self.data = [self.pick_location(slot, self.widest) for slot in slots]
        self.flag_slots = itertools.count(DATA_SLOTS)
        # Availability and visibility come from each access, or else from the semantics.
        self.writes_are_coherent, self.reads_are_coherent = self.chance(0.5), self.chance(0.5)

    def chance(self, probability):
        return self.random.random() < probability

    def place_threads(self):
        scope = self.random.choices(list(Scope), [0, 1, 3, 5])[0]
        home = self.random.choice(PLACES)
        places = [place for place in PLACES if place.shares(scope, home)]
        if scope == Scope.DEVICE and self.chance(0.6):  # so that more of them are neighbours
            places = [place for place in places if place.workgroup < 2]
        return self.random.sample(places, min(len(places), self.random.randint(2, 5)))

    def pick_location(self, slot, scope):
        choices = [name for name in STORAGE_CLASSES if name != "workgroup" or scope < Scope.DEVICE]
        return Location(self.random.choice(["buffer", *choices]), slot)

    def at_least(self, scope):
        return scope if self.chance(0.7) else Scope(self.random.randint(scope, Scope.DEVICE))

    def next_value(self, location):
        self.last_values[location] = self.last_values.get(location, 0) + 1
        return self.last_values[location]

    def access(self, thread, location, is_write):
        value = self.next_value(location) if is_write else None
        access = Operation(thread, location, not is_write, value, non_private=True)
        if self.chance(0.15):
            scope = self.random.choice([self.widest, *Scope])
            return replace(access, reads=not is_write or self.chance(0.5), atomic=True, scope=scope)
        if self.writes_are_coherent if is_write else self.reads_are_coherent:
            scope = self.widest if self.chance(0.65) else self.random.choice(list(Scope)[1:])
            return replace(access, coherent=True, scope=scope)
        return access

    def use_data(self, thread, write_chance):
        for location in self.random.sample(self.data, self.random.randint(1, len(self.data))):
            for _ in range(self.random.choice([1, 1, 1, 2])):
                self.program.append(self.access(thread, location, self.chance(write_chance)))

    def ordering(self, operation, scope, *locations, release=False, acquire=False):
        """The operation, with semantics that cover the data and these locations."""
        classes = {location.storage for location in (*self.data, *locations)}
        return replace(
            operation,
            scope=self.at_least(scope),
            classes=frozenset(classes | {name for name in STORAGE_CLASSES if self.chance(0.1)}),
            release=release,
            acquire=acquire,
            make_available=release and self.chance(0.3 if self.writes_are_coherent else 0.85),
            make_visible=acquire and self.chance(0.3 if self.reads_are_coherent else 0.85),
        )

    def fence(self, thread, scope, *locations, **direction):
        both = {"release": True, "acquire": True} if self.chance(0.2) else direction
        return self.ordering(Operation(thread), scope, *locations, **both)

    def by_barrier(self, giver, taker):
        scope = narrowest_scope(giver, taker)
        execution = Scope.SUBGROUP if self.chance(0.1) else self.at_least(scope)
        barrier = Operation(None, execution=min(execution, Scope.WORKGROUP))
        release, acquire = self.chance(0.6), self.chance(0.6)
        if release or acquire:
            barrier = self.ordering(barrier, scope, release=release, acquire=acquire)
        self.program += [] if release else [self.fence(giver, scope, release=True)]
        self.program += [barrier]
        self.program += [] if acquire else [self.fence(taker, scope, acquire=True)]

    def by_flag(self, giver, taker):
        """Other threads may update the flag on the way, in a release sequence."""
        relays = self.random.choices(self.threads, k=self.random.choice([0, 0, 0, 1, 1, 2]))
        scope = narrowest_scope(giver, taker, *relays)
        flag = self.pick_location(next(self.flag_slots), scope)

        def atomic(thread, reads, writes, waits=True):
            awaits = self.last_values[flag] if reads and waits else None
            value = self.next_value(flag) if writes else None
            return Operation(thread, flag, reads, value, awaits, True, scope=self.at_least(scope))

        raising = atomic(giver, self.chance(0.3), True, waits=False)
        if self.chance(0.5):
            self.program += [self.ordering(raising, scope, release=True)]
        else:
            self.program += [self.fence(giver, scope, flag, release=True), raising]
        for relay in relays:
            if self.chance(0.85):
                self.program += [atomic(relay, True, True)]
            else:  # a store ends the release sequence
                self.program += [atomic(relay, True, False), atomic(relay, False, True)]
        waiting = atomic(taker, True, self.chance(0.3))
        if self.chance(0.5):
            self.program += [self.ordering(waiting, scope, acquire=True)]
        else:
            self.program += [waiting, self.fence(taker, scope, flag, acquire=True)]

    def hand_over(self, giver, taker):
        if giver.shares(Scope.WORKGROUP, taker) and self.chance(0.4):
            self.by_barrier(giver, taker)
        else:
            self.by_flag(giver, taker)

    def write_chain(self):
        """Each thread hands over to the next."""
        self.use_data(self.threads[0], 0.8)
        for giver, taker in itertools.pairwise(self.threads):
            self.hand_over(giver, taker)
            if taker == self.threads[-1] or self.chance(0.3):
                self.use_data(taker, 0.4)

    def write_gathering(self):
        """Several threads read, and each hands over to one that writes."""
        *readers, writer = self.threads
        for reader in readers:
            self.use_data(reader, 0)
        for reader in self.random.sample(readers, len(readers)):
            self.hand_over(reader, writer)
        self.use_data(writer, 1)

    def weakened(self, operation):
        choice = self.random.choice
        changes = [
            {"scope": Scope(max(operation.scope - 1, 0))},
            {"scope": choice(list(Scope))},
            {"classes": operation.classes - {choice(STORAGE_CLASSES)}},
            {"classes": frozenset([choice(STORAGE_CLASSES)])},
            {"release": False, "make_available": False},
            {"acquire": False, "make_visible": False},
            dict.fromkeys(["release", "acquire", "make_available", "make_visible"], False)
            | {"classes": frozenset()},
            {"make_available": False},
            {"make_visible": False},
            {"coherent": False},
            {"coherent": False, "non_private": False},
            {"execution": operation.execution and Scope.SUBGROUP},
        ]
        weaker = [replace(operation, **change) for change in changes]
        valid = [each for each in weaker if each != operation and is_valid(each)]
        return choice(valid or [operation])

    def add_flaw(self):
        """Flags keep their writes and waits, and the order of those, so the program still ends."""
        at = self.random.randrange(len(self.program))
        operation = self.program[at]
        is_flag = operation.location and operation.location not in self.data
        flaw = self.random.choices(["weaken", "move", "drop", "intrude"], [9, 2, 1, 2])[0]
        if flaw == "intrude":
            location = operation.location or self.data[0]
            thread = self.random.choice(self.threads)
            self.program.insert(at, self.access(thread, location, not is_flag and self.chance(0.5)))
        elif flaw == "weaken" or is_flag:
            self.program[at] = self.weakened(operation)
        else:
            del self.program[at]
            if flaw == "move":
                self.program.insert(max(at + self.random.choice([-2, -1, 1, 2]), 0), operation)

    def shuffle_threads(self):
        """Between barriers, puts each thread's code together, so a wait may precede its write."""
        rank = self.random.sample(self.threads, len(self.threads)).index
        stretches = itertools.groupby(self.program, lambda operation: operation.thread is None)
        self.program = []
        for are_barriers, stretch in stretches:
            self.program += (
                stretch if are_barriers else sorted(stretch, key=lambda o: rank(o.thread))
            )


def generate(seed):
    author = Author(seed)
    (author.write_chain if author.chance(0.8) else author.write_gathering)()
    for _ in range(author.random.choice([0, 0, 1, 1, 1, 2])):
        author.add_flaw()
    if author.chance(0.5):
        author.shuffle_threads()
    return author.program
