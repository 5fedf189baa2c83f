import numpy as np
import pandas as pd
import pytest

import ariel_fast
from ariel_fast import InputError
from ariel_fast.challenge.submission import read_submission, write_submission
from ariel_fast.cli.main import main
from support.toy import toy_labels

TRAINING, TEST = list(range(40)), list(range(100, 120))


def member(path, planets, noise, stated=None):
    """A submission with the given error, its rows in an order of its own."""
    rng = np.random.default_rng([round(1e6 * noise), len(planets)])
    planets = rng.permutation(planets).tolist()
    depth = toy_labels(planets).to_numpy() + noise * rng.normal(size=(len(planets), 283))
    write_submission(path, planets, depth, np.full(depth.shape, stated or noise))
    return str(path)


@pytest.fixture
def pair(tmp_path):
    return [member(tmp_path / "a.csv", TEST, 4e-5), member(tmp_path / "b.csv", TEST, 8e-5)]


@pytest.mark.parametrize("typed", [["3", "1"], ["3,1"], ["0.75,", "0.25"]])
def test_rows_are_matched_by_id(pair, tmp_path, typed):
    assert main(["blend", *pair, "--weights", *typed, "-o", str(tmp_path / "out.csv")]) == 0
    a, b, out = (pd.read_csv(path, index_col=0) for path in [*pair, tmp_path / "out.csv"])
    assert out.index.tolist() == a.index.tolist() != b.index.tolist()
    np.testing.assert_allclose(out.iloc[:, :283], (0.75 * a + 0.25 * b).loc[a.index].iloc[:, :283])


def test_a_fit_on_other_planets_carries_over(pair, tmp_path):
    held = [member(tmp_path / f"{noise}.csv", TRAINING, noise) for noise in (4e-5, 8e-5)]
    blended = ariel_fast.blend(pair, labels=toy_labels(TRAINING), fit_on=held)
    np.testing.assert_allclose(blended.weights, [0.8, 0.2], atol=0.02)
    score = ariel_fast.score(blended, toy_labels(TEST))
    assert score.within_1_sigma == pytest.approx(0.683, abs=0.02)
    assert score.score == pytest.approx(blended.score.score, abs=0.01)
    assert blended.score.score > max(each.score for each in blended.member_scores)


def test_labels_of_some_planets_repair_an_overconfident_sigma(tmp_path, capsys):
    bold = member(tmp_path / "bold.csv", TRAINING + TEST, 5e-5, stated=1e-6)
    toy_labels(TRAINING).to_csv(tmp_path / "train.csv")
    main(["blend", bold, "--labels", str(tmp_path / "train.csv"), "-o", str(tmp_path / "out.csv")])
    assert "Cross-validated score 0." in capsys.readouterr().out
    np.testing.assert_allclose(read_submission(tmp_path / "out.csv").sigma, 5e-5, rtol=0.03)


def test_what_cannot_be_blended_is_named(pair, tmp_path):
    short = member(tmp_path / "short.csv", TEST[1:], 1e-5)
    for files, options, cause in [
        ([pair[0], short], {}, r"short\.csv: there is no row for planet 100"),
        ([short, pair[0]], {}, r"short\.csv: there is no row for planet 100"),
        (pair, {"weights": [1]}, "1 weights for 2 members"),
        (pair, {"labels": toy_labels(TRAINING)}, "labels 0 of the planets"),
        (pair, {"labels": toy_labels(TEST).iloc[:, :5]}, "5 depths"),
        (pair, {"labels": toy_labels(TEST), "fit_on": pair[:1]}, "1 files to fit on"),
        (pair, {"fit_on": pair}, "need labels"),
        (pair, {"output": pair[1]}, "replace the input"),
        (pair[0], {}, "a list"),
    ]:
        with pytest.raises(InputError, match=cause):
            ariel_fast.blend(files, **options)


@pytest.mark.parametrize("unit", [100, 1e6])
def test_a_member_in_another_unit_is_refused(pair, unit):
    (pd.read_csv(pair[1], index_col=0) * unit).to_csv(pair[1])
    for members in (pair, pair[::-1]):
        with pytest.raises(InputError, match="ppm or percent"):
            ariel_fast.blend(members)
