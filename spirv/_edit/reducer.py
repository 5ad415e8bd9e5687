"""reduce: the smallest module that can be found which still shows some behaviour."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .._module.loading import Source, load
from .._module.module import Module
from .._spirv import REDUCTIONS, Draft, Error, find_problems
from .._support.folders import progress_bar
from .._support.warning import warn_caller
from .._verify.verifier import verify

if TYPE_CHECKING:
    from .._grammar.grammar import Grammar


def reduce(
    source: Source,
    predicate: Callable[[Module], object],
    *,
    progress: bool = True,
    grammar: Grammar | None = None,
) -> Module:
    """A small module for which the predicate still holds. It gets only what `verify` accepts.

    Ctrl-C or an error in the predicate ends the search with a warning, and gives the best so far.
    With tqdm installed, a long run shows a bar.
    """
    module = load(source, grammar=grammar)._frozen()
    for problem in verify(module):
        if problem.severity == "error":
            raise Error(f"only a sound module can be reduced: {problem}")
    if not predicate(module):
        raise Error("the predicate doesn't hold for the module that is to be reduced")
    with progress_bar(len(module), "instruction", progress) as advance:
        search = _Search(module, predicate, advance)
        try:
            search.run()
        except (KeyboardInterrupt, _PredicateError) as stop:
            cause = f" by {stop.__cause__!r} in its predicate" if stop.__cause__ else ""
            warn_caller(f"reduce was interrupted{cause}, so its result may not be the smallest")
    return search.best


class _PredicateError(Exception):
    """Its cause is what the predicate raised."""


class _Search:
    def __init__(
        self,
        module: Module,
        predicate: Callable[[Module], object],
        advance: Callable[[int], object],
    ) -> None:
        self.best, self.predicate, self.advance = module, predicate, advance
        self.refused: set[int] = set()

    def run(self) -> None:
        draft = Draft(self.best)
        draft.strip_debug()
        self.offer(draft)
        while True:
            before = self.best
            for how in range(REDUCTIONS):
                self.sweep(how)
            if self.best is before:
                return

    def sweep(self, how: int) -> None:
        """Tries one kind of step on all instructions at once, and else on each half, last first."""
        base = self.best
        chosen, spans = bytes(len(base)), [(0, len(base))]
        while spans:
            start, stop = spans.pop()
            wider = chosen[:start] + b"\1" * (stop - start) + chosen[stop:]
            draft = Draft(base)
            draft.reduce(how, wider)
            if self.offer(draft):
                chosen = wider
            elif stop - start > 1:
                spans += [(start, (start + stop) // 2), ((start + stop) // 2, stop)]

    def holds_for(self, candidate: Module) -> bool:
        try:
            return bool(self.predicate(candidate))
        except Exception as error:
            raise _PredicateError from error

    def offer(self, draft: Draft) -> bool:
        """Whether the draft is now the best. The predicate sees no module twice."""
        candidate = self.best._like(draft.build())
        if candidate.words[5:] == self.best.words[5:]:
            return True
        if hash(candidate) in self.refused:
            return False
        if any(
            problem["severity"] == "error" for problem in find_problems(candidate)
        ) or not self.holds_for(candidate):
            self.refused.add(hash(candidate))
            return False
        removed, self.best = len(self.best) - len(candidate), candidate
        self.advance(max(removed, 0))
        return True
