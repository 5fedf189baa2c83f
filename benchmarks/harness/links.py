"""Large data sets that take no room: each planet is a link to one of a few."""

import pandas as pd

from ariel_fast.survey.sources import open_source


def linked(original, folder, planets):
    """A train split like `original`, raw or curves, with this many planets of one visit each."""
    source = open_source(original, "train")
    firsts = [visit for visit in source.visits if visit.index == 0]
    chosen = [firsts[planet % len(firsts)] for planet in range(planets)]
    for planet, visit in enumerate(chosen):
        for path in visit.files():
            if source.kind == "curves":
                link = folder / f"{planet}_0.npz"
            elif path.parent == source.root:
                link = folder / path.name
            else:
                link = folder / "train" / str(planet) / path.relative_to(visit.raw.folder)
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.exists() and path != source.star_table:
                link.symlink_to(path)
    if source.star_table:
        stars = pd.read_csv(source.star_table, index_col="planet_id")
        rows = stars.loc[[visit.planet for visit in chosen]].reset_index(drop=True)
        rows.to_csv(folder / source.star_table.name, index_label="planet_id")
    return folder
