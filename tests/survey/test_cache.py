import importlib
import os
import signal
import time

import numpy as np
import pytest

from ariel_fast import StarInfo, predict
from ariel_fast.survey import fingerprints
from support.command import lines_of, snapshot, start, wait_for
from support.toy import TOY, toy_arrays, toy_curves, toy_folder


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def measured(curves, cache, log):
    """Run with the cache, check the result against a run without, and count the visits measured."""

    def run(data=curves, method=TOY, **options):
        expected = predict(data, method=method, **options)
        log.unlink()
        found = predict(data, method=method, cache=cache, **options)
        assert found.to_dataframe().equals(expected.to_dataframe())
        assert found.status.equals(expected.status)
        return len(lines_of(log))

    return run


def test_finished_work_is_reused(measured):
    assert [measured(), measured(threads=1)] == [6, 0]


def test_a_changed_file_is_measured_again_even_with_its_old_size_and_date(measured, curves):
    measured()
    before = (curves / "13_0.npz").stat()
    np.savez(curves / "13_0.npz", **toy_arrays(40))
    os.utime(curves / "13_0.npz", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert measured() == 1


def test_other_options_or_stars_are_measured_again_and_the_old_work_stays(measured):
    assert [measured(), measured(method=f"{TOY}:scale=2"), measured()] == [6, 6, 0]
    assert measured(stars={11: StarInfo(period=3.0)}) == 6


def test_curves_in_memory_are_cached_by_content(measured):
    assert measured({1: toy_curves(1), 2: toy_curves(2)}) == 2
    assert measured({1: toy_curves(1), 2: toy_curves(3)}) == 1


def test_other_code_is_measured_again(measured, monkeypatch, tmp_path):
    source = tmp_path / "edited_method.py"
    source.write_text("from support.toy import Toy\nclass Mine(Toy): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()
    assert [measured(method="edited_method:Mine") for _ in range(2)] == [6, 0]
    source.write_text(source.read_text() + "EDITED = True\n")
    assert measured(method="edited_method:Mine") == 6
    monkeypatch.setattr(fingerprints, "_code_fingerprint", lambda: "another release")
    assert measured(method="edited_method:Mine") == 6


def test_a_damaged_entry_is_made_again(measured, cache):
    measured()
    entry = next(cache.iterdir())
    entry.write_bytes(entry.read_bytes()[:500])
    assert [measured(), measured()] == [1, 0]


def test_a_fault_is_not_remembered(measured, curves):
    sound = (curves / "13_0.npz").read_bytes()
    (curves / "13_0.npz").write_bytes(b"")
    assert [measured(), measured()] == [5, 0]
    (curves / "13_0.npz").write_bytes(sound)
    assert measured() == 1


def test_resumes_after_a_full_disk(command, measured, curves, cache, output, disk):
    disk.files = 4
    done = command("predict", curves, "--method", TOY, "--cache", cache, "-o", output)
    assert (done.status, len(snapshot(cache)), output.exists()) == (1, 4, False)
    assert "No space left on device" in done.err
    disk.files = 100
    assert measured() == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_resumes_after_a_signal(measured, tmp_path, cache, output, number):
    folder = toy_folder(tmp_path / "many", range(30))
    options = ["--method", TOY, "--cache", cache, "-o", output, "--threads", 2]
    process = start("predict", folder, *options, TOY_SLEEP=0.1)
    wait_for(lambda: len(list(cache.glob("[0-9]*.npz"))) >= 3)
    process.send_signal(number)
    process.communicate()
    kept = len(list(cache.glob("[0-9]*.npz")))
    assert (kept < 30, output.exists()) == (True, False)
    assert measured(folder) == 30 - kept


def test_ctrl_c_does_not_wait_for_a_slow_visit(curves, output, log):
    process = start("predict", curves, "--method", TOY, "-o", output, TOY_SLEEP=600)
    wait_for(log.exists)
    process.send_signal(signal.SIGINT)
    sent = time.monotonic()
    assert (process.communicate()[1], process.returncode) == ("ariel-fast: interrupted\n", 130)
    assert time.monotonic() - sent < 1


def test_two_runs_share_a_cache_and_an_output(measured, curves, cache, output, tmp_path):
    options = ["--method", TOY, "--cache", cache, "-o", output]
    both = [start("predict", curves, *options, TOY_SLEEP=0.05) for _ in range(2)]
    assert [(each.communicate()[1], each.returncode) for each in both] == [("", 0)] * 2
    predict(curves, tmp_path / "alone" / output.name, method=TOY)
    assert snapshot(output.parent) == snapshot(tmp_path / "alone")
    assert measured() == 0
