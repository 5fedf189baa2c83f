"""Draw docs/images/calibration.png: the default method's error / sigma on simulated planets."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ariel_fast

PLANETS = 400
edges = np.linspace(-5, 5, 51)
figure, panels = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
for panel, year in zip(panels, (2024, 2025), strict=True):
    planets = ariel_fast.simulate_curves(PLANETS, year=year, seed=1)
    found = ariel_fast.predict(
        {p.id: p.visits for p in planets}, stars={p.id: p.star for p in planets}
    )
    z = np.ravel([(found[p.id].depth - p.depth) / found[p.id].sigma for p in planets])
    panel.hist(z, edges, density=True, color="#8fb4d9", label="joint")
    panel.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), "k", label="unit Gaussian")
    panel.set(xlabel="error / sigma", title=f"{year}: {np.mean(abs(z) < 1):.0%} within one sigma")
panels[0].set(yscale="log", ylim=(1e-4, 1), ylabel="density")
panels[0].legend(frameon=False, loc="upper left", fontsize=8)
figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "calibration.png", dpi=100)
