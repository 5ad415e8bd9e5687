"""The generator of the built-in tables."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pinned
import reference
from hypothesis import given
from hypothesis import strategies as st

import spirv
from spirv._grammar import packing, parser, perfect_hash, tables
from spirv._grammar.model import Model
from spirv.codegen.__main__ import generate


def run_generator(*arguments, **options):
    subprocess.run(
        [sys.executable, "-m", "spirv.codegen", *map(str, arguments)], check=True, **options
    )


def test_committed_files_are_what_the_pinned_headers_generate(tmp_path):
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        flags = "--vendors", pinned.vendors(), "--output", tmp_path
        run_generator(pinned.grammar(), *flags, env=environment, cwd=tmp_path.parent)
        written = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert len(written) == 6
        for path in written:
            assert path.read_bytes() == (reference.ROOT / path.relative_to(tmp_path)).read_bytes()


@given(st.sets(st.tuples(st.integers(0, 3), st.binary(min_size=1, max_size=20)), max_size=200))
def test_the_hash_is_minimal_and_perfect(keys):
    keys = sorted(keys)
    salts, slots = perfect_hash.build(keys)
    assert len(slots) == len(keys)
    for index, key in enumerate(keys):
        state = perfect_hash.hash_name(*key)
        salt = salts[perfect_hash.slot(state, 0, len(keys))]
        assert slots[perfect_hash.slot(state, salt, len(keys))] == index


def test_tables_hold_the_whole_model():
    model = Model()
    parser.extend(model, parser.folder_documents(pinned.grammar()))
    assert packing.to_model(packing.unpack(packing.pack(tables.build(model)))) == model


def test_the_generated_tables_compile_with_the_core(tmp_path):
    shutil.copytree(reference.ROOT / "src", tmp_path / "src")
    for name, text in generate(pinned.grammar()).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    sources = [
        *tmp_path.glob("src/_spirv/core/grammar/*.c"),
        tmp_path / "src/_spirv/generated/tables.c",
    ]
    reference.run(
        "gcc", "-std=c11", "-fsyntax-only", "-Werror", f"-I{tmp_path}/src/_spirv", *sources
    )
    assert "Float4E2M1EXT = 4225" in (tmp_path / "spirv/enums.pyi").read_text()


def test_moving_the_pin_keeps_a_withdrawn_name(tmp_path):
    shutil.copytree(Path(spirv.__file__).parent, tmp_path / "spirv")
    shutil.copytree(pinned.grammar(), tmp_path / "headers")
    core = tmp_path / "headers/spirv.core.grammar.json"
    core.write_text(core.read_text().replace('"OpSizeOf"', '"OpSizeOfRenamed"'))
    for _ in range(2):
        run_generator(tmp_path / "headers", cwd=tmp_path)
        stub = (tmp_path / "spirv/enums.pyi").read_text()
        assert 0 < stub.index(" OpSizeOfRenamed = 321") < stub.index(" OpSizeOf = 321")
        assert "Glslang" in (tmp_path / "spirv/codegen/pin.json").read_text()
