import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ariel_fast import InputError, find_breakpoints, search_depth
from support.reference import reference_file, reference_tool


def trapezoid(count, contacts, noise, seed=0):
    rng, x = np.random.default_rng(seed), np.arange(count)
    p1, p2, p3, p4 = contacts
    window = np.interp(x, [p1 - 1, p2, p3 - 1, p4], [0, 1, 1, 0])
    return 1 - 2e-3 * window + 1e-3 * (x / count) ** 2 + noise * rng.normal(size=count)


def all_costs(x, y, margin):
    """{(start, stop): squared error}, with each quadratic fitted on its own."""
    starts = range(margin, len(y) - margin)
    stops = range(margin + 1, len(y) - margin + 1)
    left = {p: np.polyval(np.polyfit(x[:p], y[:p], 2), x[:p]) for p in starts}
    right = {q: np.polyval(np.polyfit(x[q:], y[q:], 2), x[q:]) for q in stops}

    def cost(p, q):
        line = np.interp(x[p:q], [x[p - 1], x[q]], [left[p][-1], right[q][0]])
        return np.sum((np.concatenate([left[p], line, right[q]]) - y) ** 2)

    return {(p, q): cost(p, q) for p in starts for q in stops if p < q}


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    count=st.integers(50, 200),
    noise=st.sampled_from([1e-5, 3e-4, 1]),
    uneven=st.booleans(),
    margin=st.integers(3, 10),
)
def test_no_pair_is_cheaper(count, noise, uneven, margin):
    y = trapezoid(count, (np.array([0.25, 0.3, 0.7, 0.78]) * count).astype(int), noise, count)
    x = np.cumsum(np.random.default_rng(count).uniform(1, 1 + 3 * uneven, count))
    found = find_breakpoints(y, time=x if uneven else None, margin=margin)
    for first, last, pair in ((0, count // 2, found[:2]), (count // 2, count, found[2:])):
        costs = all_costs(x[first:last], y[first:last] - 1, margin)
        assert costs[pair[0] - first, pair[1] - first] <= min(costs.values()) * (1 + 1e-7)


@pytest.mark.parametrize("count", [200, 5625, 67_500])
def test_finds_the_contacts_of_a_clean_curve(count):
    contacts = (np.array([0.31, 0.34, 0.66, 0.69]) * count).astype(int)
    found = find_breakpoints(trapezoid(count, contacts, 1e-7))
    np.testing.assert_allclose(found, contacts, atol=1 + count // 10_000)


def test_missing_samples_are_left_out():
    y = trapezoid(400, (100, 120, 280, 300), 1e-4)
    kept = np.flatnonzero(np.random.default_rng(1).random(400) > 0.2)
    gapped = np.full(400, np.nan)
    gapped[kept] = y[kept]
    expected = find_breakpoints(y[kept], time=kept, split=int(np.searchsorted(kept, 200)))
    assert find_breakpoints(gapped) == tuple(kept[list(expected)])


def test_split_moves_the_halves():
    found = find_breakpoints(trapezoid(600, (50, 70, 180, 200), 1e-6), split=125)
    np.testing.assert_allclose(found, (50, 70, 180, 200), atol=1)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.ones(30), {}, "usable samples"),
        (np.full(300, np.nan), {}, "usable samples"),
        (np.ones(300), {"time": np.zeros(300)}, "must increase"),
        (np.ones(300_001), {}, "at most 300,000"),
        (np.ones((300, 2)), {}, "one dimension"),
        (np.ones(300), {"margin": 2}, "margin"),
    ],
)
def test_bad_arguments_are_named(y, options, message):
    with pytest.raises(InputError, match=message):
        find_breakpoints(y, **options)


def test_never_costs_more_than_the_strided_search(monkeypatch):
    tool = reference_tool("baselines", "numba", "scipy")
    cost = tool.piecewise_cost.py_func
    # Compiling would take longer than this search does without it.
    monkeypatch.setattr(tool, "_quadratic", tool._quadratic.py_func)
    monkeypatch.setattr(tool, "piecewise_cost", cost)
    for seed in range(3):
        y = trapezoid(700, (200, 225, 480, 505), 3e-4, seed)
        strided = tool.breakpoints.py_func(y[:350])
        assert cost(y[:350], *find_breakpoints(y)[:2]) <= cost(y[:350], *strided) * (1 + 1e-9)


def test_real_white_curves_reach_41_ppm():
    with np.load(reference_file("adc2024/white_curves.npz")) as real:
        depths = [search_depth(y, find_breakpoints(y), 4, guard=1) for y in real["flux"].T]
        assert np.sqrt(np.mean((depths - real["ref_depth"]) ** 2)) <= 41e-6
