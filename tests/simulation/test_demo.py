import re

import pytest

import ariel_fast
from ariel_fast.cli.main import main


def test_the_demo_runs_everything_and_replaces_nothing(tmp_path, capsys):
    (tmp_path / "submission.csv").write_text("mine")
    assert main(["demo", "-o", str(tmp_path), "--planets", "1"]) == 0
    printed, folder = capsys.readouterr().out, tmp_path / "run-2"
    assert (tmp_path / "submission.csv").read_text() == "mine"
    assert f"{folder / 'report.html'}" in printed
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 1e6  # the raw files are gone
    assert 190 < int(re.search(r"(\d+) MB", printed)[1]) < 260
    score = ariel_fast.score(folder / "submission.csv", folder / "labels.csv", 2025)
    assert float(re.search(r"score +(\S+)", printed)[1]) == pytest.approx(score.score, abs=1e-3)
    assert score.score > 0.45
    assert 'id="overview"' in (folder / "report.html").read_text(encoding="utf-8")
