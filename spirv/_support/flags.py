"""What the parsers of the command and of the cell magics share."""

from __future__ import annotations

from argparse import Action, ArgumentError, ArgumentParser, Namespace


class _StoreOnce(Action):
    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, value: object, flag: str | None = None
    ) -> None:
        first = vars(namespace).setdefault(f"_first_{self.dest}", value)
        if first != value:
            raise ArgumentError(self, f"takes one value, but got {first!r} and {value!r}")
        setattr(namespace, self.dest, value)


def refuse_repeats(parser: ArgumentParser) -> None:
    """Call it before adding arguments. argparse alone would keep only a flag's last value."""
    parser.register("action", None, _StoreOnce)
