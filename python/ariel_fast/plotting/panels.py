"""The panels that figures are made of. Each draws on the axes that it is given."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ariel_fast.base.arrays import Floats, Reals
from ariel_fast.plotting.canvas import DATA, GUIDE, MODEL, PPM

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAP_SHAPE = (400, 200)  # most cells along time and along wavelength
MOST_ERROR_BARS = 300  # more would merge into a blot, so a band is drawn
FEWEST_BINS = 6


def draw_white(axes: "Axes", time: Floats, flux: Reals, model: Floats | None = None) -> None:
    """A light curve against hours from its start, with its model if there is one."""
    hours = _hours(axes, time)
    size = float(np.clip(60 / np.sqrt(len(time)), 1, 6))
    axes.plot(hours, flux, ".", color=DATA, markersize=size, rasterized=len(time) > 5000)
    if model is not None:
        order = np.argsort(hours)
        hours, model = hours[order], model[order]
        gaps = np.flatnonzero(np.diff(hours) > 5 * np.nanmedian(np.diff(hours))) + 1
        axes.plot(np.insert(hours, gaps, np.nan), np.insert(model, gaps, np.nan), color=MODEL, lw=1)
    axes.set_ylabel("relative flux")
    axes.ticklabel_format(axis="y", useOffset=False)


def draw_map(
    axes: "Axes",
    time: Floats,
    wavelength: Floats,
    values: Reals,
    label: str,
    level: Floats | None = None,
) -> None:
    """A (times, channels) table in ppm, or its change from `level`, averaged down to the screen."""
    hours = _hours(axes, time)
    row, time_edges = _cells(hours, MAP_SHAPE[0])
    column, wavelength_edges = _cells(wavelength, MAP_SHAPE[1])
    image = np.full((len(wavelength_edges) - 1, len(time_edges) - 1), np.nan)
    for cell in np.unique(row[row >= 0]):
        block = values[row == cell] if level is None else values[row == cell] / level - 1
        known = np.isfinite(block) & (column >= 0)
        sums, counts = (
            np.bincount(column.clip(0), part.sum(axis=0), len(image))
            for part in (np.where(known, block, 0), known)
        )
        np.divide(PPM * sums, counts, out=image[:, cell], where=counts > 0)
    shown = np.abs(image[np.isfinite(image)])
    limit = float(np.percentile(shown, 98)) if shown.any() else 1.0
    mesh = axes.pcolormesh(
        time_edges, wavelength_edges, image, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True
    )
    axes.set(ylabel="wavelength (µm)", facecolor="0.85")
    axes.figure.colorbar(mesh, ax=axes, label=f"{label} (ppm)", pad=0.01)


def draw_noise(axes: "Axes", white: Floats, channels: Reals) -> None:
    """The rms of residuals against the number of points averaged, beside that of white noise."""
    sample = channels[:, :: max(1, channels.shape[1] // 50)]
    series: list[tuple[Reals, str, str]] = [(white[:, None], "white curve", DATA)]
    series += [(sample, "median channel", MODEL)] if channels.shape[1] > 1 else []
    for residuals, label, colour in series:
        sizes, rms = binned_rms(residuals[np.isfinite(residuals).any(axis=1)])
        axes.plot(sizes, PPM * rms, color=colour, label=label)
        axes.plot(sizes, PPM * rms[0] / np.sqrt(sizes), "--", color=GUIDE, lw=1)
    axes.plot([], [], "--", color=GUIDE, lw=1, label="uncorrelated noise")
    axes.set(xscale="log", yscale="log", xlabel="points in a bin", ylabel="residual rms (ppm)")
    axes.legend(frameon=False)


def binned_rms(residuals: Reals) -> tuple[NDArray[np.intp], Floats]:
    """Bin sizes, and at each the median over the columns of the rms of the bins' means."""
    largest = max(1, len(residuals) // FEWEST_BINS)
    sizes = np.unique(np.geomspace(1, largest, 25).round().astype(np.intp))
    table = np.ma.masked_invalid(residuals)
    means = (
        table[: len(table) // size * size].reshape(-1, size, table.shape[1]).mean(axis=1)
        for size in sizes
    )
    return sizes, np.sqrt([np.median((mean**2).mean(axis=0).compressed()) for mean in means])


def draw_spectrum(
    axes: "Axes",
    wavelength: Floats,
    depth: Floats,
    sigma: Floats,
    bin_width: Floats | None = None,
    label: str | None = None,
) -> None:
    """Depths in ppm with their errors, in the axes' next colour so that spectra can be overlaid."""
    order = np.argsort(wavelength)
    x, y, error = wavelength[order], PPM * depth[order], PPM * sigma[order]
    if len(x) > MOST_ERROR_BARS:
        (line,) = axes.plot(x, y, lw=0.6, label=label)
        axes.fill_between(x, y - error, y + error, color=line.get_color(), alpha=0.25, lw=0)
    else:
        half = None if bin_width is None else bin_width[order] / 2
        axes.errorbar(x, y, error, half, "o", markersize=3, elinewidth=0.7, label=label)
    axes.set(xlabel="wavelength (µm)", ylabel="transit depth (ppm)")
    axes.ticklabel_format(axis="y", useOffset=False)


def _hours(axes: "Axes", time: Floats) -> Floats:
    start = np.nanmin(time)
    axes.set_xlabel(f"hours from {start:.4f}" if start else "hours")
    return 24 * (time - start)


def _cells(values: Floats, most: int) -> tuple[NDArray[np.intp], Floats]:
    """Each value's cell (-1 for NaN) and the cells' edges. A gap gets an empty cell of its own."""
    centres = np.unique(values[np.isfinite(values)])
    centres = centres[:: -(-len(centres) // most)]
    if len(centres) == 1:
        edges = centres + np.array([-0.05, 0.05])
    else:
        steps = np.pad(np.diff(centres), 1, mode="edge")
        reach = np.maximum(np.minimum(steps[:-1], steps[1:]), np.median(steps))
        below, above = (np.where(s > 3 * reach, reach, s) / 2 for s in (steps[:-1], steps[1:]))
        edges = np.unique(np.concatenate([centres - below, centres + above]))
    cell = np.searchsorted(edges[1:-1], values)
    return np.where(np.isfinite(values), cell, -1), edges
