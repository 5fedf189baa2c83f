"""The results as one chart: each case's speed-up over its fastest peer."""

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from harness.table import figure, our_best, ranked_peers


def save_chart(rows, path):
    rows = [row for row in rows if row["peers"]]
    chart = Figure(figsize=(10, 1.2 + 0.22 * len(rows)), layout="constrained")
    axes = chart.subplots()
    for position, row in enumerate(rows):
        name, peer = ranked_peers(row)[0]
        gain = peer["seconds"] / our_best(row)
        axes.barh(position, gain - 1, left=1, color="tab:blue" if gain >= 1 else "tab:red")
        axes.text(max(gain, 1) * 1.08, position, f"{figure(gain)}x {name}", va="center", size=8)
    axes.set_yticks(range(len(rows)), [f"{row['name']}, {row['size']}" for row in rows], size=8)
    axes.set(xscale="log", xlabel="times faster than the fastest peer", ylim=(len(rows), -1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    chart.savefig(path, dpi=110, bbox_inches="tight")
