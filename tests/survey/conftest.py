import errno
import os
import shutil
from functools import cache
from types import SimpleNamespace

import pandas as pd
import pytest

from ariel_fast import simulate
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


@pytest.fixture(scope="session")
def raw_copies(tmp_path_factory):
    """`raw_copies(folder, planets, year)`: a raw folder whose planets are one short visit."""

    @cache
    def original(year):
        folder = tmp_path_factory.mktemp("raw") / "data"
        options = {"times": 90, "visits": 1, "depth": 0.01, "mid_time": 3.75, "duration": 2.6}
        return simulate(folder, year=year, planets=1, test_planets=0, progress=False, **options)

    def make(folder, planets, year=2025):
        shutil.copytree(original(year), folder, ignore=shutil.ignore_patterns("train"))
        for planet in planets:
            shutil.copytree(next(original(year).glob("train/*")), folder / "train" / str(planet))
        for path in folder.glob("train*.csv"):
            rows = pd.read_csv(path).iloc[[0] * len(planets)]
            rows.assign(planet_id=planets).to_csv(path, index=False)
        return folder

    return make
