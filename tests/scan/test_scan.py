"""scan."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import reference

import spirv
from spirv._support import folders


@pytest.fixture
def folder(tmp_path):
    for copy in range(8):
        shutil.copytree(reference.SHADERS, tmp_path / str(copy))
    (tmp_path / "3/cut.spv").write_bytes(b"\x03\x02\x23\x07")
    return tmp_path


def rows(table, path):
    return [row[1:] for row in zip(*table.values(), strict=True) if row[0] == path]


def test_tables_agree_with_the_modules(corpus, tmp_path):
    for number, binary in enumerate(corpus.values()):
        (tmp_path / f"{number}.spv").write_bytes(binary)
    result = spirv.scan(tmp_path)
    assert (len(result.modules["path"]), result.errors["path"]) == (len(corpus), [])
    for path in result.modules["path"][::3]:
        m = spirv.load(path)
        r = spirv.reflect(m)
        assert rows(result.modules, path)[0][3:7] == (
            m.bound,
            len(m),
            len(m.functions),
            len(r.entry_points),
        )
        assert rows(result.opcodes, path) == [(op, op.name, n) for op, n in m.histogram().items()]
        assert rows(result.capabilities, path) == [(c.name,) for c in m.capabilities]
        bindings = [
            (b.set, b.binding, b.descriptor_type.name, b.count, b.name, b.type_name)
            for b in r.bindings
        ]
        assert sorted(rows(result.bindings, path), key=str) == sorted(bindings, key=str)


def test_computed_counts(case, tmp_path):
    case("spec_sized_arrays.comp").save(tmp_path / "a.spv")
    assert spirv.scan(tmp_path).bindings["count"] == [3, 7]


def test_bad_files_become_rows_and_the_order_is_fixed(folder):
    result = spirv.scan([folder, folder / "absent.spv", folder / "*.none"], workers=3)
    assert [os.path.basename(path) for path in result.errors["path"]] == [
        "*.none",
        "cut.spv",
        "absent.spv",
    ]
    assert "header needs 20 bytes" in result.errors["error"][1]
    assert result.modules["path"] == sorted(result.modules["path"])
    assert (
        spirv.scan(folder, workers=1) == spirv.scan(folder / "**/*.spv") == spirv.scan(folder / "*")
    )


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_does_not_hang_the_scan(tmp_path):
    os.mkfifo(tmp_path / "pipe.spv")
    assert spirv.scan(tmp_path).errors["error"] == ["not a regular file"]


def test_an_executor_gets_batches(folder):
    class Counting(ThreadPoolExecutor):
        jobs = 0

        def submit(self, *arguments):
            self.jobs += 1
            return super().submit(*arguments)

    with Counting() as executor:
        assert spirv.scan(folder, workers=1, executor=executor) == spirv.scan(folder)
    assert 1 < executor.jobs < 8


def test_dask(folder):
    distributed = reference.package("distributed")
    cluster = distributed.LocalCluster(host="127.0.0.1", n_workers=2, dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        assert spirv.scan(folder, executor=client.get_executor()) == spirv.scan(folder)


def test_data_frames(folder):
    result = spirv.scan(folder)
    for library in ("pandas", "polars"):
        for table in vars(result).values():
            assert reference.package(library).DataFrame(table).shape == (
                len(table["path"]),
                len(table),
            )


def test_a_long_run_shows_progress(folder, monkeypatch, capsys):
    reference.package("tqdm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    spirv.scan(folder)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(folders, "_PROGRESS_DELAY", 0)
    spirv.scan(folder)
    assert "file/s" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_a_scan():
    script = """
import signal, time, spirv._support.files
signal.signal(signal.SIGINT, signal.default_int_handler)
def slow(path): print(flush=True); time.sleep(0.3); return b""
spirv._support.files.read_regular_file = slow
spirv.scan(map(str, range(100_000)))
"""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        started, error = process.communicate(timeout=60)
    assert b"KeyboardInterrupt" in error
    assert len(started) <= 4 * os.cpu_count()


def test_files_of_any_size_and_impossible_paths(tmp_path, lighting):
    paths = []
    for count in (0, 15_000, 16_000, 40_000):  # around the size that is read ahead
        paths.append(tmp_path / f"{count}.spv")
        paths[-1].write_bytes(bytes(lighting) + b"\0\0\1\0" * count)
    scan = spirv.scan(["a\0b", *paths], workers=1)
    assert scan.modules["size"] == [path.stat().st_size for path in paths]
    assert scan.errors["path"] == ["a\0b"]


@pytest.mark.skipif(sys.platform == "win32", reason="it makes a symbolic link")
def test_a_loop_of_links_is_walked_once(tmp_path, lighting):
    lighting.save(tmp_path / "a.spv")
    for name in ("one", "two"):
        (tmp_path / name).symlink_to(tmp_path)
    assert len(spirv.scan(f"{tmp_path}/**/*.spv").modules["path"]) == 1


def test_a_name_that_isnt_utf_8_suits_polars(tmp_path, lighting):
    (tmp_path / "a.spv").write_bytes(bytes(lighting).replace(b"albedo", b"alb\xffdo"))
    assert reference.package("polars").DataFrame(spirv.scan(tmp_path).bindings).height == 2
