"""The `spirv` command. It imports only what a call needs, which is most of a short one's time."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    from .shortcut import run_plain_call

    words = sys.argv[1:] if argv is None else list(argv)
    try:
        return 0 if run_plain_call(words) else _run(words)
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, MemoryError) as error:
        from .._spirv import Error
        from .streams import complain, explain

        if isinstance(error, ValueError) and not isinstance(error, Error):
            raise
        complain(f"spirv {words[0]}: {explain(error)}")
        return 2 if words[0] in ("diff", "compare") else 1


def _run(words: list[str]) -> int:
    from .parser import parse

    arguments = parse(words)
    return int(arguments.run(arguments) or 0)
