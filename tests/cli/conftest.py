import io
import sys

import pytest

from spirv.cli import main


@pytest.fixture
def cli(capsysbinary, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, input=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input)))
        assert main(list(map(str, arguments))) == status
        captured = capsysbinary.readouterr()
        return captured.out + captured.err

    return run
