"""Recognising a raw folder from its names."""

import pytest

from ariel_fast import InputError
from ariel_fast.challenge.layout import open_raw


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_2025_visits_come_from_the_file_names(tmp_path):
    make(
        tmp_path,
        "train/5/FGS1_signal_0.parquet",
        "test/4294967295/AIRS-CH0_signal_0.parquet",
        "test/12/FGS1_calibration_1/dark.parquet",
        "test/.ipynb_checkpoints/notes",
    )
    folder = open_raw(tmp_path)
    assert (folder.year, folder.split, folder.splits) == (2025, "test", ("train", "test"))
    assert [(v.planet, v.index) for v in folder.visits] == [(12, 0), (12, 1), (4294967295, 0)]
    assert folder.visits[0].adc_file.name == "adc_info.csv"


def test_2024_has_no_visit_numbers(tmp_path):
    folder = open_raw(make(tmp_path, "train/7/FGS1_signal.parquet"))
    (visit,) = folder.visits
    assert (folder.year, visit.adc_file.name) == (2024, "train_adc_info.csv")
    assert len(visit.missing()) == len(visit.files()) - 1


def test_other_folders_are_refused(tmp_path):
    make(tmp_path, "train/7/FGS1_signal.parquet")
    for root, split, message in [
        (tmp_path / "absent", None, "no such folder"),
        (tmp_path / "train", None, "the folder above it"),
        (tmp_path, "test", "only in train"),
    ]:
        with pytest.raises(InputError, match=message):
            open_raw(root, split)
