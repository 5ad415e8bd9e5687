"""The benchmark: `python tests/bench [WORD...]` runs the groups whose names have any WORD."""

import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parent.parent))

import growth
import peers

GROUPS = [*peers.GROUPS, *growth.GROUPS]

print("| Work | Ours | Compared with | Ratio | Target |\n| --- | --- | --- | --- | --- |")
for group in GROUPS:
    if not sys.argv[1:] or any(word in group.__name__ for word in sys.argv[1:]):
        for row in group():
            print(row, flush=True)
