"""Changes of one line, by universalmutator's rules."""

import contextlib
import io
from typing import NamedTuple

from universalmutator.mutator import mutants_regexp

C_RULES = ["universal.rules", "c_like.rules", "c.rules"]
PYTHON_RULES = ["universal.rules", "python.rules"]


class Change(NamedTuple):
    path: str
    line: int
    old: str
    new: str

    def applied_to(self, text):
        """The line may have moved since the change was drawn, so its nearest copy is taken."""
        lines = text.splitlines(keepends=True)
        copies = [index for index, line in enumerate(lines) if line == self.old]
        if copies:
            lines[min(copies, key=lambda index: abs(index + 1 - self.line))] = self.new
        return "".join(lines)

    def as_diff(self):
        added = self.new.splitlines()
        head = [f"--- a/{self.path}", f"+++ b/{self.path}"]
        head.append(f"@@ -{self.line} +{self.line},{len(added)} @@")
        return "\n".join([*head, f"-{self.old.rstrip()}", *(f"+{line}" for line in added)])


def _variants(path, line):
    rules = PYTHON_RULES if path.endswith(".py") else C_RULES
    with contextlib.redirect_stdout(io.StringIO()):
        found = mutants_regexp([line], rules, ignorePatterns=[], ignoreStringOnly=True)
    return [variant for _, variant, *_ in found]


def draw_changes(root, paths, random):
    """Each line is as likely as any other, so that tables of numbers don't crowd out the logic."""
    lines = [
        (path, number, line)
        for path in paths
        for number, line in enumerate((root / path).read_text("utf-8").splitlines(True), 1)
    ]
    for path, number, line in random.sample(lines, len(lines)):
        if variants := _variants(path, line):
            yield Change(path, number, line, random.choice(variants))
