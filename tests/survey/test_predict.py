import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import ariel_fast
from ariel_fast import InputError, Model, StarInfo, predict
from ariel_fast.base import progress
from ariel_fast.challenge.labels import find_labels
from ariel_fast.methods import get_method
from ariel_fast.survey.sources import open_source
from support.command import environment, snapshot
from support.toy import TOY, WAVELENGTH, Toy, toy_arrays, toy_curves, true_depth

IDS = [11, 12, 13, 14, 4294967295]


def test_the_command_writes_a_submission_and_a_status_table(command, curves, output):
    done = command("predict", curves, "--method", TOY, "-o", output)
    assert (done.status, done.err) == (0, "")
    table = pd.read_csv(output)
    assert table.shape == (5, 567)
    assert table.planet_id.tolist() == IDS
    assert np.allclose(table.iloc[:, 1:284], [true_depth(each) for each in IDS], atol=2e-4)
    expected = predict(curves, method=TOY).to_dataframe()
    pd.testing.assert_frame_equal(table.set_index("planet_id"), expected, rtol=1e-11, atol=0)
    assert set(pd.read_csv(output.with_name("submission.status.csv")).status) == {"ok"}
    assert "5 planets x 283 channels" in done.out


def test_a_folder_and_curves_in_memory_give_the_same_bits_at_any_thread_count(curves):
    held = {planet: toy_curves(planet) for planet in IDS[::-1]}
    held[12] = [toy_curves(12), toy_curves(12, 1)]
    expected = predict(held, method=TOY).to_dataframe()
    for threads in (1, 2, 3):
        assert predict(curves, method=TOY, threads=threads).to_dataframe().equals(expected)


@pytest.mark.parametrize("year", [2024, 2025])
def test_the_default_method_survives_a_lost_sensor_and_a_lost_transit(tmp_path, year):
    folder = ariel_fast.simulate(
        tmp_path / "curves", year=year, planets=4, curves=True, times=200, visits=1, progress=False
    )
    first, second, *_ = sorted(folder.glob("*.npz"), key=lambda path: int(path.stem[:-2]))
    lost, flat = ariel_fast.load_curves(first), ariel_fast.load_curves(second)
    lost.flux[:, 1:] = np.nan
    noise = np.random.default_rng(0).normal(size=flat.flux.shape)
    flat.flux[:] = flat.flux[0] + noise * flat.flux_err
    ariel_fast.save_curves(first, lost)
    ariel_fast.save_curves(second, flat)
    prediction = predict(folder)
    assert prediction.status.status.tolist()[:2] == ["damaged", "failed"]
    assert len(prediction.faults) == 2
    assert ariel_fast.score(prediction, find_labels(folder)).worst_planet_z < 3.5


def test_channels_in_another_order_are_sorted(curves):
    expected = predict(curves, method=TOY).depth
    arrays = toy_arrays(11)
    flipped = {key: arrays[key][..., ::-1] for key in ("wavelength", "flux", "sensor")}
    np.savez_compressed(curves / "11_0.npz", time=arrays["time"], **flipped)
    assert np.allclose(predict(curves, method=TOY).depth, expected, atol=1e-6)


def test_rows_follow_the_sample_submission(curves):
    (curves / "train.csv").unlink()
    (curves / "train_star_info.csv").rename(curves / "test_star_info.csv")
    order = [14, 11, 99, 4294967295, 13, 12]
    pd.DataFrame({"planet_id": order, "wl_1": 0.5}).to_csv(curves / "sample_submission.csv")
    prediction = predict(curves, method=TOY)
    assert prediction.ids == order
    assert prediction.status.status.to_dict() == dict.fromkeys(order, "ok") | {99: "failed"}


def test_the_method_gets_each_planets_star(curves):
    seen = set()

    @dataclass(frozen=True, eq=False, kw_only=True)
    class Watching(Toy):
        def measure(self, curves, star):
            seen.add(star)
            return super().measure(curves, star)

    predict(curves, method=Watching())
    assert seen == {StarInfo(None, 5500.5, 4.25, 10.5, 88.5)}
    predict(curves, method=Watching(), stars={11: StarInfo("b")})
    assert {StarInfo("b"), StarInfo()} < seen


def test_a_model_brings_its_method_and_refuses_other_data(command, curves, output, tmp_path):
    Model(Toy(scale=2.0), WAVELENGTH, 2025).save(tmp_path / "model")
    done = command("predict", curves, "--model", tmp_path / "model", "--method", TOY, "-o", output)
    assert done.status == 0
    assert pd.read_csv(output).wl_1[0] == pytest.approx(2 * true_depth(11)[0], rel=0.02)
    with pytest.raises(InputError, match="trained on 2024"):
        predict(curves, model=Model(Toy(), WAVELENGTH, 2024))
    with pytest.raises(InputError, match="another wavelength grid"):
        predict(curves, model=Model(Toy(), 2 * WAVELENGTH))


def test_method_options_are_read_from_text():
    assert get_method(f"{TOY}:Scale = 1.5").scale == 1.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "magic"], "unknown method 'magic'; choose from baseline"),
        (["--method", "no.such:Method"], "cannot be imported"),
        (["--method", "pathlib:Path"], "not a subclass"),
        (["--method", f"{TOY}:size=2"], "no option 'size'; it has scale"),
        (["--method", f"{TOY}:scale=big"], "takes a value like 1.0, not 'big'"),
        (["--model", "absent.model"], "absent.model: No such file"),
        (["--stars", "absent.csv"], "absent.csv: No such file"),
        (["--threads", "0"], "threads must be from 1"),
        (["--workers", "0"], "workers must be from 1"),
        (["--recipe"], "apply to raw files"),
    ],
)
def test_a_bad_option_gives_one_line(command, curves, output, arguments, message):
    done = command("predict", curves, "--method", TOY, "-o", output, *arguments)
    assert done.status == 1
    assert message in done.err
    assert done.err.count("\n") == 1
    assert not output.parent.exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "no such folder"), ("curves/train.csv", "not a folder"), (".", "found neither")],
)
def test_a_wrong_folder_is_named(curves, name, message):
    with pytest.raises(InputError, match=message):
        predict(curves.parent / name, method=TOY)


@pytest.mark.parametrize(
    "name", ["train.csv", "test_labels.csv", "train_star_info.csv", "11_0.npz", "../link", "."]
)
def test_an_input_is_never_replaced(command, curves, name):
    (curves / "test_labels.csv").write_text("planet_id,wl_1\n")
    (curves.parent / "link").symlink_to(curves / "train.csv")
    before = snapshot(curves)
    assert command("predict", curves, "--method", TOY, "-o", curves / name).status == 1
    assert snapshot(curves) == before


def test_the_input_may_be_read_only(curves, output, tmp_path):
    before = snapshot(curves)
    curves.chmod(0o555)
    try:
        assert not predict(curves, output, method=TOY, cache=tmp_path / "cache").faults
    finally:
        curves.chmod(0o755)
    assert snapshot(curves) == before


def test_a_full_disk_leaves_the_old_output(command, curves, output, disk):
    output.parent.mkdir()
    output.write_text("precious")
    disk.files = 0
    done = command("predict", curves, "--method", TOY, "-o", output)
    assert (done.status, done.err) == (1, f"ariel-fast: error: {output}: No space left on device\n")
    assert snapshot(output.parent) == {output.name: b"precious"}


def test_an_npz_output_holds_the_whole_result(curves, tmp_path):
    prediction = predict(curves, tmp_path / "result.npz", method=TOY)
    loaded = ariel_fast.load_prediction(tmp_path / "result.npz")
    assert loaded.to_dataframe().equals(prediction.to_dataframe())


def test_a_bar_appears_only_on_long_work(curves, capsys, monkeypatch):
    predict(curves, method=TOY)
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    predict(curves, method=TOY, progress=False)
    assert capsys.readouterr().err == ""
    assert predict(curves, method=TOY).ids == IDS
    assert "6/6" in capsys.readouterr().err


def test_predict_from_curves_imports_no_large_package(curves, output):
    arguments = ["predict", curves, "--method", TOY, "-o", output]
    python = [sys.executable, "-X", "importtime", "-m", "ariel_fast"]
    done = subprocess.run(python + arguments, env=environment(), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "numpy" in imported) == (0, True)
    assert not imported & {"pandas", "polars", "scipy", "matplotlib", "distributed", "tqdm"}


def test_a_prediction_shows_and_plots_itself(curves):
    (curves / "13_0.npz").write_bytes(b"")
    prediction = predict(curves, method=TOY)
    first, second = repr(prediction).splitlines()
    assert first.startswith("Prediction: 5 planets x 283 channels")
    assert first.endswith("4 ok, 1 failed")
    assert second.startswith("  13  failed: visit 0: ")
    assert "the file is empty</td>" in prediction._repr_html_()
    pyplot = pytest.importorskip("matplotlib.pyplot")
    titles = [axes.get_title() for axes in prediction.plot([11, 13]).axes]
    assert titles == ["planet 11", "planet 13, no_data"]
    assert len(prediction.plot(axes=pyplot.figure().subplots()).axes[0].containers) == 5
    pyplot.close("all")


def test_info_describes_curves(command, curves):
    (curves / "13_0.npz").write_bytes(b"")
    shown = command("info", curves).out
    for part in ("light curves, year 2025", "train: 5 planets, 6 visits", "13_0.npz: the file is"):
        assert part in shown


def test_the_command_tells_its_version(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        command("--version")
    assert capsys.readouterr().out.startswith("ariel-fast ")


def test_an_output_named_like_a_folder_is_refused(curves, tmp_path):
    with pytest.raises(InputError, match="must be a file"):
        predict(curves, f"{tmp_path}/results/", method=TOY)
    with pytest.raises(InputError, match="the cache must be a folder"):
        predict(curves, method=TOY, cache=curves / "train.csv")


@pytest.mark.parametrize("key", [11.0, "11", np.int64(11), np.float64(11)])
def test_ids_in_memory_may_be_floats_or_text(key):
    star = StarInfo(period=3.0)
    source = open_source({key: toy_curves(11)}, stars={key: star})
    assert (source.planets, source.star(11)) == ([11], star)
    with pytest.raises(InputError, match="planet id to StarInfo"):
        open_source({key: toy_curves(11)}, stars={key: {"P": 3}})
