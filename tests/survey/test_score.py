import numpy as np
import pytest

from ariel_fast import InputError, blend, predict, score
from ariel_fast.challenge.metric import POPULATION
from support.reference import reference_tool
from support.toy import TOY, toy_labels

LABELS = toy_labels(range(30))


def submission(depth, sigma):
    depth, sigma = 0 * LABELS + depth, 0 * LABELS + sigma
    return depth.join(sigma.rename(columns=lambda name: name.replace("wl", "sigma")))


GOOD = submission(LABELS, 5e-5)


@pytest.mark.parametrize("year", [2024, 2025])
def test_the_ends_of_the_scale(year):
    ideal = np.r_[1e-6 if year == 2025 else 1e-5, np.full(282, 1e-5)]
    assert score(submission(LABELS, ideal), LABELS, year).unclipped == pytest.approx(1)
    assert score(submission(*POPULATION[year]), LABELS, year).unclipped == pytest.approx(0)
    overconfident = score(submission(LABELS + 1e-3, 0), LABELS, year)
    assert (float(overconfident), -np.inf < overconfident.unclipped < -1e6) == (0, True)


@pytest.mark.parametrize("year", [2024, 2025])
def test_agrees_with_an_independent_scorer(tmp_path, year):
    random = np.random.default_rng(year)
    sigma = random.uniform(2e-5, 9e-5, LABELS.shape)
    files = tmp_path / "submission.csv", tmp_path / "labels.csv"
    submission(LABELS + random.normal(1e-5, 1.2 * sigma), sigma)[::-1].to_csv(files[0])
    LABELS.to_csv(files[1])
    expected, found = reference_tool("score").score_files(*files, year), score(*files, year)
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (GOOD.assign(wl_3=-1e-9), "wl_3 of planet 0 (-1e-09) is negative"),
        (GOOD.assign(sigma_283=-1.0), "sigma_283 of planet 0 (-1) is negative"),
        (GOOD.assign(wl_3=np.nan), "wl_3 of planet 0 (nan) is empty"),
        (GOOD.assign(sigma_1=np.inf), "not a finite number"),
        (GOOD.assign(wl_3="deep"), "column wl_3: 'deep' is not a number"),
        (GOOD.drop(columns="sigma_9"), "567 columns, not 566: sigma_9 is missing"),
        (GOOD.assign(extra=1), "567 columns, not 568: extra does not belong"),
        (GOOD.drop(4), "there is no row for planet 4"),
        (GOOD.iloc[[*range(30), 4]], "duplicate rows for planet 4"),
        (GOOD.iloc[[*range(30), 4]].reset_index(drop=True), "has no label for planet 30"),
        (GOOD.set_axis(GOOD.index + 100), "none of its planets"),
    ],
)
def test_rejects_what_the_competition_would(command, tmp_path, table, message):
    table.to_csv(tmp_path / "submission.csv", index_label="planet_id")
    LABELS.to_csv(tmp_path / "train.csv")
    done = command("score", tmp_path / "submission.csv", tmp_path / "train.csv")
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert "submission.csv" in done.err
    assert message in done.err


def test_a_subset_can_be_scored():
    assert score(GOOD, LABELS[:7], subset=True) == score(GOOD[:7], LABELS[:7])


def test_other_column_names_go_by_position():
    renamed = GOOD.set_axis([f"c{at}" for at in range(566)], axis=1)
    assert score(renamed, LABELS) == score(GOOD, LABELS)


def test_swapped_arguments_are_noticed():
    with pytest.raises(InputError, match="this is a submission, not labels"):
        score(GOOD, GOOD)


def test_the_year_is_recognised_or_asked_for(tmp_path):
    assert [score(GOOD, labels).year for labels in (LABELS / 4, LABELS)] == [2024, 2025]
    with pytest.raises(InputError, match="give the year"):
        score(GOOD, LABELS / 2)
    (LABELS / 2).to_csv(tmp_path / "train_labels.csv")
    assert score(GOOD, tmp_path / "train_labels.csv").year == 2024
    (LABELS / 4).to_csv(tmp_path / "train.csv")
    with pytest.raises(InputError, match="filed as 2025"):
        score(GOOD, tmp_path / "train.csv")


def test_the_command_scores_what_predict_wrote(command, curves, output):
    expected = score(predict(curves, output, method=TOY), curves / "train.csv")
    assert 0.5 < expected.score < 1
    assert command("score", output, curves / "train.csv").out == f"{expected}\n"
    assert "year 2024" in command("score", output, curves / "train.csv", "--year", 2024).out


def test_a_saved_prediction_serves_as_a_submission(curves, tmp_path):
    saved, table = tmp_path / "result.npz", tmp_path / "result.csv"
    for output in (saved, table):
        predict(curves, output, method=TOY)
    labels = curves / "train.csv"
    assert str(score(saved, labels)) == str(score(table, labels))
    assert blend([saved, table]).members == [str(saved), str(table)]
    with pytest.raises(InputError, match="a submission is a CSV file"):
        blend([table], tmp_path / "blend.npz")
