"""The benchmark: `python tests/bench [WORD...]` runs the groups whose names have any WORD.

Each file of this folder lists its GROUPS: functions that yield rows of a table.
"""

import sys
from importlib import import_module
from pathlib import Path

FOLDER = Path(__file__).parent
sys.path.insert(1, str(FOLDER.parent / "support"))

print("Rows are measured on a warm heap, unless they name a process.\n")
print("| Work | Ours | Compared with | Ratio |\n| --- | --- | --- | --- |")
for path in sorted(FOLDER.glob("[!_]*.py")):
    for group in getattr(import_module(path.stem), "GROUPS", ()):
        if not sys.argv[1:] or any(word in group.__name__ for word in sys.argv[1:]):
            for row in group():
                print(row, flush=True)
