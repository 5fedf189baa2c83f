import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ariel_fast import InputError
from ariel_fast.learning import (
    BiasCorrection,
    BinnedSigma,
    Blend,
    BoostedTrees,
    GroupSigma,
    PolynomialSigma,
    TreeSigma,
    make_folds,
    out_of_fold,
    stack_members,
)
from ariel_fast.learning.likelihood import solve_nonnegative

SIGMA_MODELS = [BinnedSigma(), BinnedSigma(linear=True), PolynomialSigma(), TreeSigma()]


def noisy(count, seed=0, channels=30):
    rng = np.random.default_rng(seed)
    features = rng.uniform(0, 1, (count, 1))
    sigma = 2e-5 + 1e-4 * features[:, 0] ** 2
    return features, rng.normal(size=(count, channels)) * sigma[:, None], sigma


def members(seed, sigmas=(1e-4, 2e-4), stated=1.0, planets=200):
    rng = np.random.default_rng(seed)
    truth = rng.uniform(1e-3, 5e-3, (planets, 1)) + np.zeros(40)
    depths = [truth + rng.normal(0, sigma, truth.shape) for sigma in sigmas]
    return stack_members(depths, [np.full(planets, sigma * stated) for sigma in sigmas]), truth


def example(estimator):
    if isinstance(estimator, BoostedTrees | TreeSigma):
        pytest.importorskip("lightgbm")
    features, errors, sigma = noisy(100)
    return {
        BiasCorrection: (features + errors, features * 1.01 + 0 * errors),
        Blend: members(0, planets=100),
        BoostedTrees: (features, sigma),
        GroupSigma: (np.arange(100)[:, None] % 3, errors),
    }.get(type(estimator), (features, errors))


@pytest.mark.parametrize(
    "estimator", [*SIGMA_MODELS, BiasCorrection(), Blend(), BoostedTrees(5), GroupSigma()], ids=repr
)
def test_works_in_scikit_learn_and_survives_a_file(estimator, tmp_path):
    pytest.importorskip("sklearn", "1.6")
    from sklearn.base import clone
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    X, y = example(estimator)
    folds = make_folds(len(X), 3)
    pipeline = make_pipeline(FunctionTransformer(), clone(estimator))
    expected = cross_val_predict(pipeline, X, y, cv=folds)
    np.testing.assert_array_equal(out_of_fold(estimator, X, y, folds), expected)
    with pytest.raises(InputError, match="not fitted"):
        estimator.predict(X)

    fitted = clone(estimator).fit(X, y)
    np.savez(tmp_path / "state.npz", **fitted.state("stage."))
    with np.load(tmp_path / "state.npz", allow_pickle=False) as state:
        np.testing.assert_array_equal(
            estimator.restore(state, "stage.").predict(X), fitted.predict(X)
        )
        with pytest.raises(InputError, match="lacks"):
            estimator.restore(state, "other.")


@pytest.mark.parametrize(
    "estimator", [*SIGMA_MODELS[:3], TreeSigma(rounds=2), BoostedTrees(2)], ids=repr
)
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
def test_passes_scikit_learns_checks_of_the_interface(estimator):
    example(estimator)
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    checks.check_estimator(estimator, legacy=False)


def test_a_grid_search_prefers_the_likelier_model():
    search = pytest.importorskip("sklearn.model_selection").GridSearchCV
    found = search(PolynomialSigma(), {"degree": [0, 2]}, cv=2).fit(*noisy(200)[:2])
    assert found.best_params_ == {"degree": 2}
    found = search(Blend(), {"weights": [(0, 1), (4, 1)]}, cv=2).fit(*members(0))
    assert found.best_params_ == {"weights": (4, 1)}


def test_predicting_imports_no_heavy_library():
    code = (
        "import sys; from ariel_fast.learning import *;"
        "PolynomialSigma().fit([1., 2.], [1., 2.]).predict([1.]);"
        "assert not {'sklearn', 'scipy', 'pandas', 'lightgbm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("estimator", SIGMA_MODELS, ids=repr)
def test_sigma_is_honest_on_new_samples(estimator):
    example(estimator)
    model = type(estimator)(**estimator.get_params()).fit(*noisy(600)[:2])
    features, errors, sigma = noisy(2000, seed=1)
    predicted = model.predict(features)
    assert np.std(errors / predicted[:, None]) == pytest.approx(1, abs=0.06)
    assert np.std(np.log(predicted / sigma)) < 0.12
    assert model.predict([[np.nan]])[0] >= predicted.max()
    assert model.predict([[-50.0], [50.0]]).min() > 1.5e-5


@pytest.mark.parametrize("estimator", SIGMA_MODELS, ids=repr)
@pytest.mark.parametrize("count", [1, 3, 25])
def test_sigma_from_few_samples_stays_near_their_errors(estimator, count):
    example(estimator)
    features, errors, _ = noisy(count + 1)
    features[-1] = np.nan
    sigma = type(estimator)(**estimator.get_params()).fit(features, errors).predict(noisy(50)[0])
    assert ((sigma > 1e-5) & (sigma < 3e-4)).all()


def test_polynomial_sigma_finds_the_likelihood_maximum():
    optimize = pytest.importorskip("scipy.optimize")
    features, errors, _ = noisy(300)
    features, errors = features + 1, errors * 1e4 + np.sign(errors)
    model = PolynomialSigma().fit(features, errors)

    def cost(sigma):
        return np.mean(np.log(sigma)[:, None] + 0.5 * (errors / sigma[:, None]) ** 2)

    best = optimize.minimize(
        lambda c: cost(np.maximum(np.polyval(c, features[:, 0]), model.floor_)),
        [0, 1, 0.0],
        method="Nelder-Mead",
    )
    assert cost(model.predict(features)) == pytest.approx(best.fun, abs=1e-3)


def test_given_edges_give_each_bin_its_rms():
    features, errors, _ = noisy(200)
    sigma = BinnedSigma([0.5, 7.0]).fit(features, errors).predict([0.1, 0.9, 9.0])
    low = features[:, 0] < 0.5
    expected = [np.sqrt(np.mean(errors[part] ** 2)) for part in (low, ~low, ~low)]
    np.testing.assert_allclose(sigma, expected)


def test_bias_correction_is_the_least_squares_line():
    truth = np.linspace(1e-3, 8e-3, 50)[:, None] + noisy(50)[1]
    depth = truth * 0.993 - 2e-5 + noisy(50, seed=1)[1]
    line = np.polyfit(depth.mean(axis=1), (truth - depth).mean(axis=1), 1)
    model = BiasCorrection().fit(
        np.vstack([depth, depth[0] * np.nan]), np.vstack([truth, truth[0]])
    )
    np.testing.assert_allclose([model.slope_, model.offset_], line)
    assert abs(np.mean(model.transform(depth) - truth)) < 1e-15


def test_an_unseen_star_gets_a_wider_sigma():
    errors = np.random.default_rng(0).normal([[1e-4]] * 50 + [[0]] * 50, 5e-5, (100, 20))
    model = GroupSigma().fit(["a"] * 50 + ["b"] * 50, errors)
    np.testing.assert_allclose(model.offset(["a", "b"]), [1e-4, 0], atol=5e-6)
    np.testing.assert_allclose(model.predict(["a", "b"]), 5e-5, rtol=0.06)
    assert model.predict(["c"])[0] > 1e-4
    assert model.seen(["b", "c", None]).tolist() == [True, False, False]


@given(st.integers(2, 60), st.integers(2, 8), st.integers(2, 10))
def test_folds_hold_each_sample_out_once_and_keep_groups_whole(count, number, stars):
    groups = np.arange(count) % stars
    folds = make_folds(count, number, groups)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(count))
    for kept, held in folds:
        assert len(kept) + len(held) == count
        assert len(held) and not set(groups[kept]) & set(groups[held])


@given(st.integers(0, 1000), st.integers(1, 6))
def test_nonnegative_solver_matches_scipy(seed, size):
    optimize = pytest.importorskip("scipy.optimize")
    design, target = np.hsplit(np.random.default_rng(seed).normal(size=(12, size + 1)), [size])
    found = solve_nonnegative(design.T @ design, design.T @ target[:, 0])
    np.testing.assert_allclose(found, optimize.nnls(design, target[:, 0])[0], atol=1e-9)


@pytest.mark.parametrize("stated", [0.2, 1, 5])
def test_blend_learns_inverse_variance_weights_and_an_honest_sigma(stated):
    model = Blend().fit(*members(0, stated=stated))
    np.testing.assert_allclose(model.weights_, [0.8, 0.2], atol=0.02)
    X, truth = members(1, stated=stated)
    depth, sigma = model.predict(X, return_std=True)
    assert np.std((depth - truth) / sigma) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize("fitted", [False, True])
def test_blend_widens_sigma_where_a_member_fails(fitted):
    model = Blend([1, 1]).fit(*members(0)) if fitted else Blend([1, 1])
    X, truth = members(1)
    X[0, 1, 0] += 0.01
    depth, sigma = model.predict(X, return_std=True)
    assert np.abs((depth - truth) / sigma)[0].max() < 2


def test_blending_copies_gains_no_confidence():
    X, truth = members(0, sigmas=[1e-4])
    X = np.concatenate([X, X], axis=1)
    for model in Blend([1, 3]), Blend().fit(X, truth):
        np.testing.assert_allclose(model.predict(X, return_std=True)[1], 1e-4, rtol=0.03)


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2], [1, np.nan]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="weights"):
        Blend(weights).predict(members(0)[0])
