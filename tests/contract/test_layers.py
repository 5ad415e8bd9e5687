"""Imports and includes point down, and no folder grows too large to take in."""

import ast
import graphlib
import re

import pytest
from reference import ROOT

# Each may use those before it.
PYTHON_LAYERS = [
    "_spirv",
    "_stubs",
    "enums",
    "_support",
    "_grammar",
    "_binary",
    "_text",
    "_analysis",
    "_module",
    "_verify",
    "_reflect",
    "_edit",
    "_diff",
    "_vulkan",
    "_execute",
    "_harness",
    "_tools",
    "_amber",
    "_scan",
    "codegen",
    "_display",
    "testing",
    "cli",
    "__main__",
]
C_LAYERS = [
    "generated",
    "support",
    "grammar",
    "binary",
    "text",
    "glslang",
    "analysis",
    "verify",
    "reflect",
    "edit",
    "passes",
    "diff",
    "formats",
    "packing",
    "raster",
    "execute",
]
MOST_FILES = 18

PACKAGE, EXTENSION = ROOT / "spirv", ROOT / "src/_spirv"
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or path.stem not in ("__init__", "_old_modules")
}


def imports(name, with_annotations):
    """The package's modules that one imports, at the top or inside a function."""
    path = MODULES[name]
    pending = [ast.parse(path.read_bytes())]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            pending += node.body if with_annotations else []
            continue
        pending += ast.iter_child_nodes(node)
        if isinstance(node, ast.Import):
            assert not any(alias.name.split(".")[0] == "spirv" for alias in node.names), name
        elif isinstance(node, ast.ImportFrom) and node.level:
            folder = path.parents[node.level - 1].relative_to(PACKAGE).parts
            home = ".".join(filter(None, [*folder, node.module]))
            for whole in (f"{home}.{alias.name}".lstrip(".") for alias in node.names):
                yield whole if whole in MODULES or not home else home
        elif isinstance(node, ast.ImportFrom):
            assert node.module.split(".")[0] != "spirv", name


def layer(name):
    return PYTHON_LAYERS.index(name.partition(".")[0])


def test_imports_point_down():
    upward = [
        f"{name} imports {other}"
        for name in MODULES
        for other in set(imports(name, with_annotations=True)) - {"__version__"}
        if layer(other) > layer(name)
    ]
    assert upward == []


def test_imports_form_no_circle():
    graph = {name: set(imports(name, with_annotations=False)) for name in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(MODULES)


def test_the_display_hook_is_the_one_way_up():
    by_name = re.compile(r"(import_module|__import__)\(f?\"(spirv|\.)")
    assert [n for n, path in MODULES.items() if by_name.search(path.read_text("utf-8"))] == [
        "_support.display_hook"
    ]


def test_only_the_lowest_layers_reach_into_a_modules_source():
    above = [name for name in MODULES if layer(name) > layer("_module")]
    assert [n for n in above if re.search(r"\._source\b", MODULES[n].read_text("utf-8"))] == []


def test_the_core_includes_downward_and_never_python():
    wrong = []
    for path in (EXTENSION / "core").rglob("*.[ch]"):
        top = C_LAYERS.index(path.relative_to(EXTENSION).parts[1])
        for header in re.findall(r'#include ["<](.*)[">]', path.read_text("utf-8")):
            folder = re.match(r"core/(\w+)/", header)
            if re.match(r"(?i)python|\.\.", header) or (folder and C_LAYERS.index(folder[1]) > top):
                wrong.append(f"{path.name} includes {header}")
    assert wrong == []


@pytest.mark.parametrize("top", [PACKAGE, EXTENSION, ROOT / "tests"], ids=lambda path: path.name)
def test_folders_are_small(top):
    """A header and the C file that implements it count as one."""
    sources = [path for path in top.rglob("*") if path.suffix in (".py", ".c", ".h")]
    folders = {}
    for path in sources:
        folders.setdefault(path.parent, set()).add(path.stem)
    assert [folder for folder, stems in folders.items() if len(stems) > MOST_FILES] == []
