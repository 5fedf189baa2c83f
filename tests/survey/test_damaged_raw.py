"""One raw folder with a planet for each kind of damage, through every command."""

import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ariel_fast import Flag, InputError, calibrate, info, predict
from support.toy import TOY

AIRS, FGS1 = "AIRS-CH0_signal_0.parquet", "FGS1_signal_0.parquet"


def rewrite(path, change):
    table = pl.read_parquet(path)
    pl.DataFrame(change(table.to_numpy(writable=True)), orient="row").write_parquet(path)


def cut(path):
    path.write_bytes(path.read_bytes()[:50_000])


def add_a_visit(folder):
    for path in list(folder.iterdir()):
        copy = shutil.copytree if path.is_dir() else shutil.copy
        copy(path, folder / path.name.replace("_0", "_1"))
    cut(folder / AIRS)
    cut(folder / FGS1)


def remove_the_transit(folder):
    for name in (AIRS, FGS1):
        rewrite(folder / name, lambda reads: np.resize(reads[: len(reads) // 9], reads.shape))


def saturate(reads):
    reads[1::2, 16 * 32 + 16] = 65535
    return reads


# Each planet's damage, then its cause, its status and a flag that it must have.
DAMAGE = {
    1: (lambda at: (at / AIRS).unlink(), f"{AIRS}: No such file", "damaged", Flag.SENSOR_LOST),
    2: (lambda at: (at / FGS1).write_bytes(b""), "file is empty", "damaged", Flag.SENSOR_LOST),
    3: (add_a_visit, f"{AIRS}: cut off", "damaged", Flag.VISIT_LOST),
    4: (lambda at: rewrite(at / FGS1, lambda a: a[:9]), "has 9 rows", "damaged", Flag.SENSOR_LOST),
    5: (
        lambda at: rewrite(at / "FGS1_calibration_0/flat.parquet", lambda flat: np.nan * flat),
        "flat.parquet",
        "damaged",
        Flag.SENSOR_LOST,
    ),
    6: (lambda at: rewrite(at / FGS1, saturate), "saturated", "damaged", Flag.SATURATED),
    7: (remove_the_transit, "no transit", "failed", Flag.NO_TRANSIT),
    8: (lambda at: shutil.rmtree(at) or at.mkdir(), "No such file", "failed", Flag.NO_DATA),
}
SOUND = 9


@pytest.fixture(scope="module")
def raw(raw_copies, tmp_path_factory):
    folder = raw_copies(tmp_path_factory.mktemp("damaged") / "raw", [*DAMAGE, SOUND])
    for planet, (damage, *_) in DAMAGE.items():
        damage(folder / "train" / str(planet))
    return folder


@pytest.fixture(scope="module")
def prediction(raw):
    return predict(raw, method=TOY)


@pytest.mark.parametrize("planet", DAMAGE)
def test_each_fault_is_named_and_the_result_is_honest(prediction, planet):
    _, cause, status, flag = DAMAGE[planet]
    assert cause in prediction.status.cause[planet]
    assert prediction.status.status[planet] == status
    assert flag in prediction[planet].flags
    assert abs(np.median(prediction[planet].depth - prediction[SOUND].depth)) <= np.median(
        prediction[planet].sigma
    )


def test_what_is_sound_is_used_as_it_is(prediction):
    sound = prediction[SOUND].depth
    assert prediction.status.status[SOUND] == "ok"
    assert prediction[1].depth[0] == pytest.approx(sound[0], abs=1e-5)
    assert np.allclose(prediction[2].depth[1:], sound[1:], atol=1e-5)
    assert np.array_equal(prediction[3].depth, sound)


def test_faults_and_bits_survive_a_curves_folder(command, raw, prediction, tmp_path):
    done = command("calibrate", raw, "-o", tmp_path / "curves", "--no-progress")
    assert (done.status, done.err.count("warning: planet")) == (3, 7)
    status = pd.read_csv(tmp_path / "curves" / "status.csv").status.tolist()
    assert status == ["damaged"] * 6 + ["ok", "failed", "ok"]
    again = predict(tmp_path / "curves", method=TOY)
    assert again.to_dataframe().equals(prediction.to_dataframe())
    assert again.faults == prediction.faults


def test_strict_calibration_stops(raw, tmp_path):
    with pytest.raises(InputError, match=f"planet 1, visit 0: .*{AIRS}"):
        calibrate(raw, tmp_path / "curves", strict=True, threads=1)


def test_info_names_missing_and_empty_files(raw):
    found = info(raw)
    (split,) = found.splits
    assert (found.kind, found.year, split.name) == ("raw", 2025, "train")
    assert (split.planets, split.visits) == (9, 10)
    assert [fault.planet for fault in split.faults] == [1, 2] + [8] * 12
    assert f"{FGS1}: the file is empty" in repr(found)


def test_a_fault_that_all_visits_share_is_one_error(command, raw_copies, tmp_path):
    raw = raw_copies(tmp_path / "raw", [1, 2])
    (raw / "adc_info.csv").unlink()
    for arguments in (["calibrate"], ["predict", "--method", TOY]):
        done = command(*arguments, raw, "-o", tmp_path / "output")
        assert (done.status, done.err.count("\n")) == (1, 1)
        assert "adc_info.csv: No such file" in done.err
        assert not (tmp_path / "output").exists()
