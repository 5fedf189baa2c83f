import base64
import html
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import ariel_fast
from ariel_fast.cli.main import main

SMALL = {"times": 150, "channels": 12}
MARKUP = "</script><!--<img src=x onerror=document.title=1> & {style}"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


def blocks(page):
    found = re.findall(r'json" id="([^"]+)">(.*)</script>', page.read_text(encoding="utf-8"))
    return {name: json.loads(text) for name, text in found}


def unpack(low, step, text):
    return low + step * np.frombuffer(base64.b64decode(text), "<u2")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Five planets seen twice. The second has lost one visit, and the third both."""
    root = tmp_path_factory.mktemp("report") / "<b>curves & more"
    ariel_fast.simulate(root, curves=True, planets=5, times=150, visits=2)
    for path in sorted(root.glob("*.npz"))[3:6]:
        path.write_bytes(b"cut off")
    return root


@pytest.fixture(scope="module")
def page(folder):
    path = folder.parent / "report.html"
    assert main(["report", str(folder), "-o", str(path), "--title", MARKUP]) == 3
    return path


def test_the_page_holds_what_predict_and_score_give(folder, page):
    prediction, data = ariel_fast.predict(folder), blocks(page)
    score, labels = ariel_fast.score(prediction, folder / "train.csv"), data["overview"]["labels"]
    assert labels["score"] == pytest.approx(score.score)
    assert (labels["rmse"], labels["within"]) == pytest.approx(
        (score.rmse_ppm, score.within_1_sigma)
    )
    assert np.dot(labels["density"], np.diff(labels["edges"])) == pytest.approx(1)
    for planet, spectrum in prediction.items():
        for name in ("depth", "sigma"):
            shown = unpack(*data[f"planet-{planet}"][name])
            assert shown == pytest.approx(1e6 * getattr(spectrum, name), abs=0.1)


def test_the_doubtful_come_first_with_their_causes(page):
    data = blocks(page)
    rows = data["overview"]["rows"]
    assert [row["status"] for row in rows[:2]] == ["failed", "damaged"]
    assert rows[1]["cause"].startswith(f"visit 1: {rows[1]['id']}_1.npz")
    assert [len(data[f"planet-{row['id']}"]["visits"]) for row in rows] == [0, 1, 2, 2, 2]


def test_the_page_loads_nothing_and_holds_no_markup_of_the_users(page):
    text = page.read_text(encoding="utf-8")
    assert "<img" not in text
    assert "<b>" not in text
    assert re.findall(r'(?:src|href)="([^"]*)"', text) == ["data:,"]


def open_in_browser(page, fragment=""):
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [BROWSER, *options.split(), f"--user-data-dir={page.parent / 'profile'}"]
    done = subprocess.run([*command, page.as_uri() + fragment], capture_output=True, timeout=120)
    return re.sub(r'<script.*?</script>|href="data:.*?"', "", done.stdout.decode(), flags=re.DOTALL)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")
def test_a_browser_draws_the_linked_planet_and_shows_text_as_text(page):
    planet = blocks(page)["overview"]["rows"][3]["id"]
    shown = open_in_browser(page, f"#{planet}")
    assert f'<h1 id="title">{html.escape(MARKUP)}</h1>' in shown
    assert f"<h2>Planet {planet}</h2>" in shown
    assert (shown.count("<svg"), shown.count("<image"), shown.count("NaN")) == (8, 2, 0)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome")
def test_the_table_sorts_filters_and_chooses(page):
    steps = """<script>
      const log = [], ids = () => [...byId("rows").rows].map((row) => row.cells[0].textContent);
      const byDepth = byId("columns").cells[2].firstChild;
      for (const turn of [1, 2]) byDepth.click(), log.push(ids());
      byId("rows").rows[1].click();
      byId("scroller").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }));
      log.push(document.querySelector("h2").textContent);
      byId("filter").value = "Visit lost";
      byId("filter").dispatchEvent(new Event("input"));
      document.title = JSON.stringify([...log, ids()]);
    </script>"""
    driven = page.with_name("driven.html")  # without the policy, which would block the steps
    text = re.sub("<meta http-equiv.*", "", page.read_text(encoding="utf-8"))
    driven.write_text(text + steps, encoding="utf-8")
    log = json.loads(re.search("<title>(.*)</title>", open_in_browser(driven))[1])
    rows = blocks(page)["overview"]["rows"]
    rising = [row["id"] for row in sorted(rows, key=lambda row: row["depth"])]
    assert log == [rising, rising[::-1], f"Planet {rising[2]}", [rows[1]["id"]]]


def test_curves_in_memory_with_some_labels_or_none(tmp_path):
    planets, page = ariel_fast.simulate_curves(2, **SMALL), tmp_path / "page.html"
    curves = {planet.id: planet.visits for planet in planets}
    ariel_fast.report(curves, page)
    assert "labels" not in blocks(page)["overview"]
    labels = pd.DataFrame([planets[1].depth], columns=[f"wl_{n + 1}" for n in range(12)])
    ariel_fast.report(curves, page, labels=labels.assign(planet_id=planets[1].id), year=2025)
    overview = blocks(page)["overview"]
    assert [row["id"] for row in overview["rows"] if "pull" in row] == [str(planets[1].id)]
    assert "score" not in overview["labels"]  # the metric is one of 283 channels
    with pytest.raises(ariel_fast.InputError, match="none of its planets"):
        ariel_fast.report(curves, page, labels=labels.assign(planet_id=1))
    with pytest.raises(ariel_fast.InputError, match="11 depths"):
        ariel_fast.report(curves, page, labels=labels.iloc[:, :11].assign(planet_id=planets[0].id))


def test_a_simulated_test_split_is_scored_by_its_own_labels(tmp_path):
    raw = ariel_fast.simulate(tmp_path / "raw", year=2024, planets=1, times=300, depth=0.006)
    ariel_fast.report(raw, tmp_path / "page.html")
    assert blocks(tmp_path / "page.html")["overview"]["labels"]["rmse"] < 2000
    with pytest.raises(ariel_fast.InputError, match="replace the input"):
        ariel_fast.report(raw, raw / "test_labels.csv")
