"""Output that can't be written is an error, and a file that is there isn't harmed."""

import contextlib
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import reference

import spirv

PATH = reference.SHADERS / "lighting.frag.spv"
COMMAND = [sys.executable, "-P", "-m", "spirv"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's devices and owners")


@contextlib.contextmanager
def without_privilege():
    """Root may write any file."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    if is_root:
        os.seteuid(65534)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return open(writer, "wb")


def test_a_closed_pipe_doesnt_hide_a_difference():
    with closed_pipe() as pipe:
        other = reference.SHADERS / "scale.comp.spv"
        done = subprocess.run([*COMMAND, "diff", PATH, other], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")


def test_standard_streams_are_binary():
    done = subprocess.run(
        [*COMMAND, "strip", "-", "-o", "-"], input=PATH.read_bytes(), capture_output=True
    )
    assert not spirv.diff(done.stdout, PATH, ignore_debug=True)


@posix
@pytest.mark.parametrize("command", ["dis", "info", "reflect"])
def test_a_full_disk_is_one_message(command):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, command, PATH], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1 and done.stderr.count(b"\n") == 1 and b"No space" in done.stderr


@posix
def test_a_short_write_fails(tmp_path):
    import resource

    with open(tmp_path / "out", "wb") as file:
        done = subprocess.run(
            [sys.executable, "-uB", *COMMAND[1:], "dis", PATH], stdout=file, stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )  # fmt: skip
    assert done.returncode == 1 and b"Traceback" not in done.stderr


@posix
def test_dev_stdout_appends_to_a_log(tmp_path):
    (log := tmp_path / "log").write_bytes(b"earlier\n")
    with open(log, "ab") as file:
        subprocess.run([*COMMAND, "dis", PATH, "-o", "/dev/stdout"], stdout=file, check=True)
    assert log.read_bytes().startswith(b"earlier\n; SPIR-V")


def test_saving_respects_what_is_there(lighting):
    lighting.save(os.devnull)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        (path := Path(folder, "kept.spv")).write_bytes(b"old")
        path.chmod(stat.S_IREAD)
        with without_privilege(), pytest.raises(PermissionError):
            lighting.save(path)
        with pytest.raises(OSError):
            lighting.save(f"{folder}/new/")
        assert (path.read_bytes(), os.listdir(folder)) == (b"old", ["kept.spv"])


def test_saving_over_a_mapped_file_loses_nothing(tmp_path, lighting):
    """Windows refuses to replace such a file."""
    (path := tmp_path / "a.spv").write_bytes(bytes(lighting) * 2)
    (_, mapped), _ = spirv.extract(path)
    with contextlib.suppress(PermissionError):
        mapped.save(path)
    assert mapped == lighting and os.listdir(tmp_path) == ["a.spv"]
    assert path.read_bytes() in (bytes(lighting), bytes(lighting) * 2)


@posix
def test_saving_keeps_the_owner_and_the_mode(tmp_path, lighting):
    (path := tmp_path / "a.spv").touch(0o640)
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    lighting.save(path)
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (*owner, 0o640)


@pytest.mark.parametrize("command", ["info", "reflect", "check", "dump"])
def test_a_names_escapes_dont_reach_the_terminal(cli, lighting, command):
    editor = spirv.Editor(lighting)
    for own in lighting.find("OpName"):
        editor.set_operand(own, 1, "a\x1b[2J\u202eb")
    report = cli(command, "-", input=bytes(editor.build())).decode()
    assert report and "\x1b" not in report and "\u202e" not in report
