import errno
import os
from types import SimpleNamespace

import pytest

from ariel_fast.cli.main import main
from support.toy import toy_folder


@pytest.fixture
def curves(tmp_path):
    """Five planets, of which 12 has two visits."""
    return toy_folder(tmp_path / "curves", [11, 12, 13, 14, 4294967295], twice=[12])


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "submission.csv"


@pytest.fixture
def command(capsys):
    """Run the command in this process."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def log(tmp_path, monkeypatch):
    """The file that gets a line for each visit that the toy method measures."""
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    return tmp_path / "log"


@pytest.fixture
def disk(monkeypatch):
    """A disk with room for `disk.files` more files."""
    state, fsync = SimpleNamespace(files=10**9), os.fsync

    def limited(descriptor):
        state.files -= 1
        if state.files < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", limited)
    return state
