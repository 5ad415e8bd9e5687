"""spirv headers: each language's real tool reads every name, and spirv.json has the values."""

import json
import re
import runpy

import pinned
import pytest
import reference

import spirv
from spirv.cli import main
from spirv.codegen.languages import LANGUAGES


@pytest.fixture
def header(tmp_path):
    def write(language, name, *flags):
        assert (
            main(["headers", "--lang", language, "-o", str(tmp_path / name), *map(str, flags)]) == 0
        )
        return tmp_path / name

    return write


def khronos_enums():
    return json.loads((pinned.grammar() / "spirv.json").read_bytes())["spv"]["enum"]


def expected_values():
    """kind, suffix, name and value, for the Shift and the Mask enum of a mask."""
    rows = []
    for kind in khronos_enums():
        for name, value in kind["Values"].items():
            if kind["Type"] == "Bit":
                rows += [
                    (kind["Name"], "Shift", name, value),
                    (kind["Name"], "Mask", name, 1 << value),
                ]
            else:
                rows.append((kind["Name"], "", name, value))
    return rows


# The grammar's names that start with a digit, as spirv.json and as D spell them.
WITH_DIGITS = {"Dim1D": "_1D", "Dim2D": "_2D", "Dim3D": "_3D", "CooperativeMatrixReduce2x2": "_2x2"}


def flat(kind, suffix, name):
    spelt_out = kind == "Op" or name in WITH_DIGITS
    return f"{'' if spelt_out else kind}{name}{suffix}"


def c_program(tmp_path, header, spell, prefix, standard):
    checks = "".join(
        f'printf("%u\\n", (unsigned){spell(*row[:3])});\n' for row in expected_values()
    )
    source = tmp_path / ("main.c" if standard == "c99" else "main.cpp")
    source.write_text(f"""#define SPV_ENABLE_UTILITY_CODE
        #include "{header}"
        #include <stdio.h>
        int main(void) {{
            {checks}
            bool result, type;
            {prefix}HasResultAndType({spell("Op", "", "OpLabel")}, &result, &type);
            printf("%d %d %s %x", result, type,
                   {prefix}DimToString({spell("Dim", "", "Dim2D")}), {prefix}MagicNumber);
        }}""")
    flags = f"-std={standard}", "-Wall", "-Wextra", "-Werror"
    reference.run("gcc" if standard == "c99" else "g++", *flags, source, "-o", tmp_path / "main")
    *values, result, type, dim, magic = reference.run(tmp_path / "main").stdout.decode().split()
    assert (result, type, dim, magic) == ("1", "0", "2D", "7230203")
    return values


def assert_values(printed):
    assert list(map(int, printed)) == [row[3] for row in expected_values()]


@pytest.mark.parametrize(
    ("language", "standard", "prefix", "spell"),
    [
        ("c", "c99", "Spv", lambda *row: "Spv" + flat(*row)),
        ("c++", "c++98", "spv::", lambda *row: "spv::" + flat(*row)),
        ("c++11", "c++11", "spv::", lambda kind, suffix, name: f"spv::{kind}{suffix}::{name}"),
    ],
)
def test_c_family(header, tmp_path, language, standard, prefix, spell):
    assert_values(c_program(tmp_path, header(language, "spirv.h"), spell, prefix, standard))


def test_lua(header):
    script = header("lua", "spirv.lua").read_text()
    script += "".join(
        f"print(spv.{kind}{suffix}.{name})\n" for kind, suffix, name, _ in expected_values()
    )
    assert_values(reference.run("lua5.4", "-", input=script.encode()).stdout.split())


def test_c_sharp(header, tmp_path):
    lines = "".join(
        f"System.Console.WriteLine((uint)Spv.Specification.{k}{s}.{n});"
        for k, s, n, _ in expected_values()
    )
    (tmp_path / "main.cs").write_text(f"class Program {{ static void Main() {{ {lines} }} }}")
    reference.run(
        "mcs", tmp_path / "main.cs", header("c#", "spirv.cs"), f"-out:{tmp_path}/main.exe"
    )
    assert_values(reference.run("mono", tmp_path / "main.exe").stdout.split())


def test_d(header, tmp_path):
    checks = (
        f"static assert({k}{s}.{WITH_DIGITS.get(n, n)} == {v}u);\n"
        for k, s, n, v in expected_values()
    )
    (tmp_path / "main.d").write_text("import spv;\n" + "".join(checks))
    assert (
        reference.run("gdc", "-fsyntax-only", tmp_path / "main.d", header("d", "spv.d")).stderr
        == b""
    )


def test_python(header):
    khronos = runpy.run_path(str(reference.headers() / "spirv.py"))["spv"]
    assert (
        runpy.run_path(str(header("python", "spirv.py", "--grammar", reference.headers())))["spv"]
        == khronos
    )


@pytest.mark.parametrize("older", [False, True])
def test_json(header, older):
    folder = reference.headers() if older else pinned.grammar()
    ours = json.loads(header("json", "spirv.json", *["--grammar", folder] * older).read_bytes())[
        "spv"
    ]
    theirs = json.loads((folder / "spirv.json").read_bytes())["spv"]
    assert {kind["Name"]: kind for kind in ours["enum"]} == {
        kind["Name"]: kind for kind in theirs["enum"]
    }
    assert ours["meta"] | {"Comment": 0} == theirs["meta"] | {"Comment": 0}


@pytest.mark.parametrize(
    ("language", "file"),
    [
        ("c", "spirv.h"),
        ("c++", "spirv.hpp"),
        ("c++11", "spirv.hpp11"),
        ("c#", "spirv.cs"),
        ("d", "spv.d"),
        ("beef", "spirv.bf"),
    ],
)
def test_it_declares_what_khronos_declares(header, language, file):
    """For Beef, which Debian has no compiler for, this is the only check."""

    def declared(path):
        text = path.read_text()
        values = {
            (name, int(value, 0)) for name, value in re.findall(r"(\w+) = (0x\w+|\d+)[,;]", text)
        }
        return (
            values,
            set(re.findall(r"enum (?:class )?(?!uint )(\w+)(?= [{:]|$)", text, re.M)),
            set(re.findall(r"(\w+ToString)\(", text)),
        )

    assert declared(header(language, "ours", "--grammar", reference.headers())) == declared(
        reference.headers() / file
    )


@pytest.mark.parametrize("language", [*LANGUAGES, "json"])
def test_a_fragment_only_adds_its_own_lines(header, tmp_path, language):
    kinds = [{"kind": "Capability", "enumerants": [{"enumerant": "NewACME", "value": 60000}]}]
    (tmp_path / "f.json").write_text(
        json.dumps(
            {"instructions": [{"opname": "OpNewACME", "opcode": 60000}], "operand_kinds": kinds}
        )
    )
    old, new = (
        header(language, "h", *flags).read_text().splitlines()
        for flags in ([], ["--grammar", tmp_path / "f.json"])
    )
    assert len(new) >= len(old) + 2
    assert [line for line in new if "NewACME" not in line] == old
    assert "NewACME" not in spirv.Capability.__members__
