// The chosen planet: its spectrum, and each visit's white curve and residual map.

const MAP_LIMIT = 4; // in sigma
const UNITS = new Map([["mid_time", " (d)"], ["duration", " (d)"], ["period", " (d)"], ["inclination", " (°)"]]);

function showPlanet(overview, row) {
  const detail = readBlock(`planet-${row.id}`);
  const panel = byId("planet");
  const words = [row.flags.replaceAll(" ", ", ").replaceAll("_", " "), row.cause].filter(Boolean);
  panel.replaceChildren(
    html("h2", {}, `Planet ${row.id}`),
    ...words.map((text) => html("p", { class: row.status }, text)),
  );
  drawSpectrum(panel.appendChild(html("div")), unpack(overview.wavelength), detail);
  for (const visit of detail.visits) {
    const [left, right] = [html("div"), html("div")];
    panel.append(html("div", { class: "visit" }, left, right));
    drawWhite(left, visit);
    drawMap(right, visit, overview.steps);
  }
  const facts = Object.entries(detail.facts).map(([name, value]) => [name + (UNITS.get(name) ?? ""), value]);
  panel.append(html("dl", {}, ...definitions(facts)));
  panel.append(...detail.notes.map((note) => html("p", { class: "muted" }, note)));
}

// Runs of channels by rising wavelength, split where a gap is a large part of the whole range.
function bands(wavelength) {
  const order = [...wavelength.keys()].sort((a, b) => wavelength[a] - wavelength[b]);
  const gap = (wavelength[order.at(-1)] - wavelength[order[0]]) / 8;
  const runs = [];
  order.forEach((channel, i) => {
    if (!i || wavelength[channel] - wavelength[order[i - 1]] > gap) runs.push([]);
    runs.at(-1).push(channel);
  });
  return runs;
}

function drawSpectrum(parent, wavelength, detail) {
  const [depth, sigma] = [unpack(detail.depth), unpack(detail.sigma)];
  const truth = detail.truth ? unpack(detail.truth) : [];
  const [low, high] = [-1, 1].map((side) => depth.map((value, i) => value + side * sigma[i]));
  parent.append(heading("Spectrum", ["data", "— depth ± 1σ"], ...(truth.length ? [["model", "— truth"]] : [])));
  const x = extent([wavelength], 0.03);
  const plot = new Plot(parent, {
    height: 270, x, y: extent([low, high, truth]), xLabel: "Wavelength (µm)", yLabel: "Depth (ppm)",
  });
  for (const run of bands(wavelength)) {
    // A channel on its own is drawn as a short flat piece.
    const alone = run.length === 1;
    const pick = (values) => (alone ? [run[0], run[0]] : run).map((channel) => values[channel]);
    const xs = pick(wavelength).map((value, i) => value + (alone ? ((i - 0.5) * (x[1] - x[0])) / 40 : 0));
    plot.band("data", xs, pick(low), pick(high));
    plot.line("model", xs, pick(truth));
    plot.line("data", xs, pick(depth));
  }
}

function drawWhite(parent, visit) {
  const [hours, white, transit, residuals] =
    [visit.hours, visit.white, visit.transit, visit.residuals].map(unpack);
  const fitted = residuals.some(Number.isFinite);
  const legend = fitted ? [["model", "— model"], ["plain", "- - transit"]] : [["failed", "no fit"]];
  parent.append(heading(`${visit.title}: white curve`, ...legend));
  const [x, xLabel] = [[0, visit.span || 1], "Time from the first sample (h)"];
  const y = extent([white, transit]);
  const curve = new Plot(parent, {
    x, y, yLabel: "Relative flux", ...(fitted ? { height: 180 } : { height: 300, xLabel }),
  });
  curve.dots("data", hours, white);
  if (!fitted) return;
  curve.line("plain", hours, transit);
  curve.line("model", hours, white.map((value, i) => value - residuals[i] / 1e6));
  const around = extent([residuals, residuals.map((value) => -value)]);
  const below = new Plot(parent, { height: 120, x, y: around, xLabel, yLabel: "Residual (ppm)" });
  below.dots("data", hours, residuals);
  below.line("model", x, [0, 0]);
}

function drawMap(parent, visit, stepsASigma) {
  const rows = unpack(visit.rows);
  const steps = new Int8Array(bytesOf(visit.map).buffer);
  const [width, height] = [steps.length / rows.length, rows.length];
  const picture = new ImageData(width, height);
  steps.forEach((step, i) => {
    const strength = Math.min(1, Math.abs(step) / stepsASigma / MAP_LIMIT);
    const hue = step < 0 ? [20, 90, 190] : [205, 70, 5];
    const colour = step === -128 ? [140, 140, 140] : hue.map((full) => 255 + (full - 255) * strength);
    picture.data.set([...colour, 255], 4 * ((height - 1 - Math.floor(i / width)) * width + (i % width)));
  });
  const canvas = html("canvas", { width, height });
  canvas.getContext("2d").putImageData(picture, 0, 0);
  const every = Math.ceil(height / 7);
  const yTicks = rows.map((value, row) => [row + 0.5, value.toFixed(2)]).filter((_, row) => row % every === 0);
  parent.append(
    heading("Residual map", ["data", `■ −${MAP_LIMIT}σ`], ["model", `■ +${MAP_LIMIT}σ`], ["plain", "■ no data"]),
  );
  new Plot(parent, {
    height: 300, x: [0, visit.span || 1], y: [0, height], yTicks,
    xLabel: "Time from the first sample (h)", yLabel: "Wavelength (µm)",
  }).image(canvas);
}
