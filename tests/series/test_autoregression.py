import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from ariel_fast import InputError
from ariel_fast.series import AutoRegressor, DivergenceWarning, smape
from support.reference import reference_file

seeds = st.integers(0, 2**32 - 1)


def noisy(rows, count, seed=0):
    rng = np.random.default_rng(seed)
    return np.sin(np.arange(rows)[:, None] * rng.random(count)) + rng.normal(3, 0.3, (rows, count))


def by_lstsq(series, order, steps):
    rows = sliding_window_view(series, order + 1)
    mean, scale = rows.mean(axis=0), rows[:, :-1].std(axis=0)
    slopes = np.linalg.lstsq((rows - mean)[:, :-1] / scale, rows[:, -1] - mean[-1], rcond=1e-12)[0]
    values = list(series)
    for _ in range(steps):
        values.append(mean[-1] + (values[-order:] - mean[:-1]) / scale @ slopes)
    return np.array(values[-steps:])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(seeds, st.integers(1, 20), st.integers(3, 700))
def test_matches_lstsq_even_with_fewer_rows_than_weights(seed, order, rows):
    y = noisy(order + rows, 2, seed)
    expected = np.column_stack([by_lstsq(series, order, 4) for series in y.T])
    assert_allclose(AutoRegressor(order).fit(y).forecast(4), expected, rtol=1e-7)


@given(seeds, st.lists(st.integers(1, 99), unique=True), st.integers(1, 3))
def test_any_split_and_thread_count_gives_the_same_bits(seed, cuts, threads):
    y, streamed = noisy(100, 3, seed), AutoRegressor(6, threads=threads)
    for part in np.split(y, sorted(cuts)):
        streamed.update(part)
    assert_array_equal(streamed.forecast(9), AutoRegressor(6, threads=1).fit(y).forecast(9))


@given(st.integers(-60, 60), st.floats(-1e6, 1e6))
def test_units_and_offsets_do_not_matter(power, offset):
    y, scale = noisy(200, 1)[:, 0], 10.0**power
    moved = AutoRegressor(8).fit((y + offset) * scale).forecast(5)
    assert_allclose(moved / scale - offset, AutoRegressor(8).fit(y).forecast(5), atol=1e-7)


@pytest.mark.parametrize(
    "curve",
    [
        lambda t: 0 * t,
        lambda t: 0 * t + 0.1,
        lambda t: 1.7e9 + 60 * t,
        lambda t: 0.1 * (t % 7),
        lambda t: (t / 100) ** 2,
        lambda t: np.sin(t / 30) + np.cos(t / 7),
    ],
)
@pytest.mark.parametrize(("rows", "order"), [(300, 48), (300_000, 48), (1500, 300)])
def test_singular_systems_are_continued(curve, rows, order):
    y = curve(np.arange(rows + 50.0))
    assert_allclose(AutoRegressor(order).fit(y[:rows]).forecast(50), y[rows:], 1e-8, 1e-7)


def test_real_orbits():
    y = np.load(reference_file("series/gps_nga_20250704_9d.npz"))["state"].reshape(864, -1)
    assert AutoRegressor().validate(y, 0.4) > 99.97
    model = AutoRegressor().fit(y[:49])
    for row in y[49:518]:
        model.update(row)
    assert 100 * (1 - smape(model.forecast(346), y[518:])) > 99.97


def test_series_of_different_lengths():
    y, model = noisy(90, 3), AutoRegressor(4)
    parts = [y[:, 0], y[20:, 1], y[:60, 2]]
    expected = np.column_stack([by_lstsq(part, 4, 5) for part in parts])
    assert_allclose(model.fit(parts).forecast(5), expected)
    y[:20, 1] = y[60:, 2] = np.nan
    assert_allclose(model.fit(y).forecast(5), expected)
    assert_allclose(model.fit(np.ma.masked_invalid(y)).forecast(5), expected)
    frame = model.fit(pd.DataFrame(y)).forecast(5)
    assert_allclose(frame[2].loc[60:64], expected[:, 2])
    assert_allclose(frame[0].loc[90:94], expected[:, 0])
    with pytest.raises(InputError, match="series 2 has a gap"):
        model.update([1.0, 2.0, 3.0])


def test_weights_are_in_the_data_units():
    y = noisy(200, 1)[:, 0].astype(np.float32)
    model = AutoRegressor(3).fit(y)
    peer = LinearRegression().fit(sliding_window_view(y[:-1].astype(float), 3), y[3:])
    assert_allclose(model.coef_[0], peer.coef_, rtol=1e-5)
    assert_allclose(model.intercept_, peer.intercept_, rtol=1e-5)


def test_plugged_regressor_and_features():
    y = noisy(80, 2)
    plugged = AutoRegressor(5, LinearRegression()).fit(y[:50]).update(y[50:])
    assert_allclose(plugged.forecast(6), AutoRegressor(5).fit(y).forecast(6))
    logistic = [0.3]
    for _ in range(104):
        logistic.append(3.7 * logistic[-1] * (1 - logistic[-1]))
    squares = AutoRegressor(1, features=lambda window: np.hstack([window, window**2]))
    assert_allclose(squares.fit(logistic[:100]).forecast(5), logistic[100:])
    steps = np.arange(45) % 5
    trees = AutoRegressor(2, DecisionTreeRegressor())
    assert_array_equal(trees.fit(steps[:40]).forecast(5), steps[40:])


@pytest.mark.parametrize("regressor", [None, LinearRegression()])
@pytest.mark.parametrize("steps", [60, 5000])
def test_divergence_is_flagged(regressor, steps):
    y = np.column_stack([1.3 ** np.arange(30), np.arange(30)])[:, : 1 if regressor else 2]
    model = AutoRegressor(1, regressor).fit(y)
    with pytest.warns(DivergenceWarning, match="series 0"):
        model.forecast(steps)
    assert model.diverged_.tolist() == [True, False][: y.shape[1]]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(40),
        pd.Index(np.arange(40) / 4),
        pd.date_range("2024-01-01", periods=40, freq="15min"),
        pd.date_range("2024-03-01", periods=40, freq="D", tz="Europe/Paris"),
        pd.date_range("2024-01-01", periods=40, freq="B"),
        pd.date_range("2024-01-01", periods=40, freq="MS"),
        pd.date_range("2024-01-01", periods=40, freq="MS") + pd.Timedelta(days=14),
        pd.period_range("2020Q1", periods=40, freq="Q"),
        pd.timedelta_range(0, periods=40, freq="3s"),
    ],
)
def test_pandas_labels_are_continued(index):
    y = pd.DataFrame(noisy(40, 2), index, ["a", "b"])
    model = AutoRegressor(3).fit(y.iloc[:20]).update(y.iloc[20:30, ::-1]).update(y.iloc[30])
    forecast = model.update(y.to_numpy()[31:35]).forecast(5)
    assert list(forecast.index) == list(index[35:])
    assert_array_equal(forecast[["a", "b"]], AutoRegressor(3).fit(y.to_numpy()[:35]).forecast(5))
    assert AutoRegressor(3).fit(y["b"]).forecast(2).name == "b"
    with pytest.raises(InputError, match="the times have a gap"):
        model.update(y.iloc[37:])
    assert model.forecast(5).equals(forecast)


def test_validate_and_smape():
    assert smape([1, 0, np.inf, 2], [3, 0, 1, -2]) == (0.5 + 0 + 1 + 1) / 4
    y = noisy(100, 2)
    expected = 100 * (1 - smape(AutoRegressor(4).fit(y[:60]).forecast(40), y[60:]))
    assert AutoRegressor(4).validate(y) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.fit(np.ones(3)), "too short: it has 3 samples"),
        (lambda model: model.update([[1.0]]).forecast(1), "too short"),
        (lambda model: model.validate(np.ones(5)), "once its end is held out"),
        (lambda model: model.validate(np.ones(50), 40), "between 0 and 1"),
        (lambda model: model.fit([1, 2, np.nan, 4, 5, 6]), "gap: sample 2"),
        (lambda model: model.fit([1, 2, np.inf, 4, 5]), "infinite"),
        (lambda model: model.fit(pd.Series(1.0, [0, 2, 4, 7, 9])), "uneven: 4 is followed by 7"),
        (lambda model: model.fit(pd.Series(1.0, [4, 3, 2, 1])), "must increase"),
        (lambda model: model.fit(pd.Series(1.0, list("abcde"))), "numbers or times"),
        (lambda model: model.fit(pd.DataFrame({"a": list("abcde")})), "real numbers"),
        (lambda model: model.fit(np.ones((9, 2))).update(np.ones(3)), "has 2 series, but y has 3"),
        (lambda model: model.fit(np.ones((9, 2, 2))), "time x series"),
        (lambda model: model.fit([]), "not empty"),
        (lambda model: model.fit(np.ones(9)).forecast(0), "steps must be"),
        (lambda model: model.fit(np.ones(9)).forecast(10**12), "steps must be"),
        (lambda model: model.forecast(1), "not fitted"),
        (lambda model: AutoRegressor(2.5).fit(np.ones(9)), "order must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(AutoRegressor(3))
