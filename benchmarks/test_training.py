import numpy as np
import pytest

import ariel_fast
from ariel_fast.challenge.submission import write_submission
from ariel_fast.learning import Blend, PolynomialSigma, stack_members
from harness import Peers

dense, peers = Peers("bayes"), Peers("training")


def members(planets):
    rng = np.random.default_rng(0)
    truth = rng.uniform(1e-3, 5e-3, (planets, 1)) + np.zeros(283)
    sigmas = [rng.uniform(2e-5, most, (planets, 1)) + np.zeros(283) for most in (6e-5, 9e-5, 2e-4)]
    return [rng.normal(truth, sigma) for sigma in sigmas], sigmas, truth


@pytest.fixture
def folder(tmp_path, quick):
    planets = 4 if quick else 100
    ariel_fast.simulate(tmp_path / "curves", year=2024, planets=planets, curves=True)
    return tmp_path / "curves", planets


def test_bayes(bench, quick):
    planets = ariel_fast.simulate_curves(
        2 if quick else 100, year=2024, channels=20 if quick else 283
    )
    curves, bayes = {planet.id: planet.curves for planet in planets}, ariel_fast.methods.Bayes()
    case = bench("bayes", "one planet")
    case.ours(lambda threads: bayes(planets[0].curves), threads=(1,))
    case.peer("NumPy and SciPy", lambda: dense.fit(planets[0].curves), once=True)
    case = bench("bayes", f"a planet of {len(planets)}, with shapes", per=len(planets))
    case.ours(lambda threads: ariel_fast.predict(curves, method=bayes, threads=threads), once=True)


def test_train_and_compare(bench, folder, tmp_path):
    data, planets = folder
    for method in ("joint", "bayes"):
        case = bench(f"ariel-fast train --method {method}", f"{planets} planets, 5 folds")
        case.command("train", data, "--method", method, "-o", tmp_path / "model", once=True)
    case = bench("ariel-fast compare", f"{planets} planets, 7 methods, 5 folds")
    case.command("compare", data, threads=(2,), once=True)


@pytest.mark.parametrize("planets", [700, 20_000])
def test_polynomial_sigma(bench, quick, planets):
    rng = np.random.default_rng(0)
    features = rng.uniform(size=(100 if quick else planets, 2))
    sigma = 2e-5 + 1e-4 * features[:, :1] ** 2 + 3e-5 * features[:, 1:]
    errors = sigma * rng.normal(size=(len(sigma), 283))
    case = bench("PolynomialSigma.fit", f"{planets:,} planets")
    case.ours(lambda threads: PolynomialSigma().fit(features, errors), threads=(1,))
    case.peer("scikit-learn and SciPy", lambda: peers.polynomial_sigma(features, errors))


@pytest.mark.parametrize("name", ["BiasCorrection", "BinnedSigma", "GroupSigma", "TreeSigma"])
def test_other_estimators(bench, name):
    (depth, *_), (sigma, *_), truth = members(700)
    given, wanted = {
        "BiasCorrection": (depth, truth),
        "GroupSigma": (np.arange(len(truth)) % 4, truth - depth),
    }.get(name, (sigma[:, :1], truth - depth))
    estimator = getattr(ariel_fast.learning, name)
    case = bench(f"{name}.fit", "700 planets")
    case.ours(lambda threads: estimator().fit(given, wanted), threads=(1,))


def test_blend(bench, quick, tmp_path):
    depths, sigmas, truth = members(20 if quick else 800)
    size = f"3 x {len(truth)} planets"
    case = bench("Blend.fit", size)
    case.ours(lambda threads: Blend().fit(stack_members(depths, sigmas), truth), threads=(1,))
    case.peer("SciPy", lambda: peers.fit_blend(depths, sigmas, truth))

    paths, output = [tmp_path / f"{name}.csv" for name in "abc"], tmp_path / "blend.csv"
    for path, depth, sigma in zip(paths, depths, sigmas, strict=True):
        write_submission(path, range(len(truth)), depth, sigma)
    case = bench("blend", size)
    case.ours(lambda threads: ariel_fast.blend(paths, output), threads=(1,))
    case.peer("pandas", lambda: peers.blend_files(paths, output))
    bench("ariel-fast blend", size).command("blend", *paths, "-o", output, threads=(1,))
