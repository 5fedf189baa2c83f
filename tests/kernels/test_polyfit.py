import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ariel_fast import InputError, polyfit


def one_at_a_time(x, y, degree, weights):
    fitted = np.empty(y.shape)
    for column, (values, own) in enumerate(zip(y.T, weights.T, strict=True)):
        kept = np.isfinite(values + own + x)
        fit = np.polynomial.Chebyshev.fit(x[kept], values[kept], degree, w=own[kept])
        fitted[:, column] = fit(x)
    return fitted


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    rows=st.integers(40, 300),
    columns=st.sampled_from([1, 2, 7, 97, 130]),
    degree=st.integers(0, 6),
    missing=st.sampled_from([0, 0.01, 0.3]),
    weighted=st.sampled_from(["no", "rows", "points"]),
)
def test_matches_numpy(rows, columns, degree, missing, weighted):
    rng = np.random.default_rng([rows, columns, degree])
    x, y = rng.uniform(-3, 5, rows), rng.normal(size=(rows, columns))
    y[rng.random(y.shape) < missing] = np.nan
    weights = {
        "no": None,
        "rows": rng.uniform(0.1, 9, rows),
        "points": rng.uniform(0.1, 9, y.shape),
    }[weighted]
    dense = np.ones(y.shape) * (1 if weights is None else weights.reshape(rows, -1))
    expected = one_at_a_time(x, y, degree, dense)
    np.testing.assert_allclose(polyfit(x, y, degree, weights)(x), expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("columns", [1, 3])
def test_is_stable_on_julian_dates(columns):
    x = 2_460_000.25 + np.linspace(0, 0.3, 500)
    truth = np.random.default_rng(0).normal(size=(9, columns))
    y = np.polynomial.polynomial.polyvander((x - x[0]) / 0.3, 8) @ truth
    np.testing.assert_allclose(polyfit(x, y, 8)(x), y, atol=1e-12)


def test_a_column_that_covers_a_sliver_of_x_is_still_accurate():
    x = np.linspace(0, 1, 2000)
    y = np.random.default_rng(1).normal(size=(2000, 3))
    y[100:, 1] = np.nan
    expected = one_at_a_time(x, y, 4, np.ones(y.shape))
    np.testing.assert_allclose(polyfit(x, y, 4)(x)[:100], expected[:100], atol=1e-7)


def test_undetermined_columns_are_nan_and_spare_the_others():
    x, y = np.arange(20.0), np.ones((20, 4))
    y[:, 1], y[3:, 2], y[4, 3] = np.nan, np.nan, np.inf
    x[7] = np.nan
    fitted = polyfit(x, y, 3)(5.0)
    np.testing.assert_allclose(fitted, [1, np.nan, np.nan, 1])
    assert np.isnan(polyfit(np.ones(9), np.arange(9), 1).coefficients).all()
    assert np.isnan(polyfit([], [], 1).coefficients).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("columns", [1, 3])
def test_units_do_not_matter(scale, columns):
    x, y = np.arange(50.0), np.random.default_rng(2).normal(size=(50, columns))
    np.testing.assert_allclose(polyfit(x, y * scale, 2)(x) / scale, polyfit(x, y, 2)(x))


def test_powers_are_those_of_numpy():
    x, y = np.linspace(-1, 2, 30), np.random.default_rng(3).normal(size=(30, 2))
    np.testing.assert_allclose(polyfit(x, y, 3).powers(), np.polyfit(x, y, 3))
    np.testing.assert_allclose(polyfit(x, y[:, 0], 3).powers(), np.polyfit(x, y[:, 0], 3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.arange(4), np.ones(5), 1), "x must have shape"),
        ((np.arange(4), np.ones((4, 2, 2)), 1), "one or two dimensions"),
        ((np.arange(4), np.ones(4), -1), "degree"),
        ((np.arange(4), np.ones(4), 1.5), "degree"),
        ((np.arange(4), np.ones(4), 1, np.ones(3)), "weights"),
        ((np.arange(4), list("abcd"), 1), "real numbers"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        polyfit(*arguments)
