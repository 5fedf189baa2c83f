// The heading, the table of planets and the calibration plot.

const ROWS_AT_ONCE = 120;
const COLUMNS = [
  { key: "id", title: "Planet", order: (row) => Number(row.id) },
  { key: "status", title: "Status", hint: "The most doubtful first", order: (row) => row.rank },
  { key: "depth", title: "Depth\n(ppm)", hint: "The mean over wavelength", decimals: 0 },
  { key: "sigma", title: "Sigma\n(ppm)", hint: "The median over wavelength", decimals: 1 },
  { key: "residual", title: "Residual\nrms", hint: "Of the residual map; white noise gives 1", decimals: 2 },
  { key: "pull", title: "Error/σ\nrms", hint: "Honest sigmas give about 1", decimals: 2 },
  { key: "score", title: "Score", hint: "Before clipping; their mean is the score of the set", decimals: 3 },
];

function showHeading({ title, method, year, rows, labels }) {
  document.title = `${title} · ariel-fast report`;
  byId("title").textContent = title;
  byId("subtitle").textContent = `ariel-fast report · method ${method}${year ? ` · ${year}` : ""}`;
  const figures = [
    ["Planets", fixed(rows.length, 0)],
    ["Doubtful", fixed(rows.filter((row) => row.status !== "ok").length, 0)],
  ];
  if (labels) {
    if (labels.planets < rows.length) figures.push(["Labelled", fixed(labels.planets, 0)]);
    if ("score" in labels) figures.push(["Score", fixed(labels.score, 4)]);
    figures.push(["Error, rms", `${fixed(labels.rmse, 1)} ppm`], ["Within 1σ", `${fixed(100 * labels.within, 1)}%`]);
  }
  byId("figures").append(...definitions(figures));
}

function showCalibration({ edges, density }) {
  const [section, parent] = [byId("calibration"), html("div")];
  section.hidden = false;
  section.replaceChildren(heading("Calibration", ["data", "■ all depths"], ["model", "— unit Gaussian"]), parent);
  const x = [edges[0], edges.at(-1)];
  const plot = new Plot(parent, {
    height: 170, x, y: [0, 1.08 * Math.max(0.4, ...density)],
    xLabel: "(depth − truth) / σ; the end bins hold all beyond them", yLabel: "Density",
  });
  const corners = density.flatMap((_, bin) => [edges[bin], edges[bin + 1]]);
  plot.band("data", corners, corners.map(() => 0), density.flatMap((value) => [value, value]));
  const xs = Array.from({ length: 101 }, (_, i) => x[0] + ((x[1] - x[0]) * i) / 100);
  plot.line("model", xs, xs.map((z) => Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI)));
}

// Rows join the page as they are scrolled to, so its size does not slow the opening.
class PlanetTable {
  constructor(overview) {
    this.overview = overview;
    this.rows = overview.rows.map((row, rank) => ({ ...row, rank }));
    this.columns = COLUMNS.filter(({ key }) => this.rows.some((row) => key in row));
    this.body = byId("rows");
    for (const column of this.columns) {
      const button = html("button", { title: column.hint ?? "" }, column.title);
      column.cell = byId("columns").appendChild(html("th", { scope: "col" }, button));
      button.onclick = () => this.sort(column);
    }
    const scroller = byId("scroller");
    scroller.onscroll = () => {
      if (scroller.scrollHeight - scroller.scrollTop < 2 * scroller.clientHeight) this.extend();
    };
    scroller.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.choose(this.listed[this.listed.indexOf(this.chosen) + step]);
    };
    this.body.onclick = (event) => this.choose(this.listed[event.target.closest("tr")?.sectionRowIndex]);
    byId("filter").oninput = () => this.list();
    this.sort(this.columns[1]);
  }

  sort(column) {
    const sign = column.cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const { cell } of this.columns) cell.removeAttribute("aria-sort");
    column.cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const order = column.order ?? ((row) => row[column.key]);
    const absent = (row) => order(row) === undefined;
    this.rows.sort((a, b) => absent(a) - absent(b) || sign * (order(a) - order(b)) || a.rank - b.rank);
    this.list();
  }

  list() {
    const plain = (text) => text.toLowerCase().replaceAll("_", " ");
    const wanted = plain(byId("filter").value.trim());
    this.listed = this.rows.filter((row) => plain([row.id, row.status, row.flags, row.cause].join(" ")).includes(wanted));
    byId("shown").textContent = `${fixed(this.listed.length, 0)} of ${fixed(this.rows.length, 0)} planets`;
    this.body.replaceChildren();
    this.extend();
  }

  extend(least = 0) {
    const shown = this.body.rows.length;
    for (const row of this.listed.slice(shown, Math.max(least, shown) + ROWS_AT_ONCE)) {
      const cells = this.columns.map(({ key, decimals }) => {
        const text = decimals === undefined ? row[key] : key in row ? fixed(row[key], decimals) : "";
        return html("td", key === "status" ? { class: row.status, title: row.flags } : {}, text);
      });
      this.body.append(html("tr", { "aria-current": row === this.chosen }, ...cells));
    }
  }

  choose(row) {
    if (!row) return;
    const at = this.listed.indexOf(row);
    if (at >= this.body.rows.length) this.extend(at);
    this.chosen = row;
    this.body.querySelector('[aria-current="true"]')?.setAttribute("aria-current", false);
    this.body.rows[at]?.setAttribute("aria-current", true);
    this.body.rows[at]?.scrollIntoView({ block: "nearest" });
    showPlanet(this.overview, row);
    location.replace(`#${row.id}`);
  }
}

function start() {
  const overview = readBlock("overview");
  showHeading(overview);
  if (overview.labels) showCalibration(overview.labels);
  const table = new PlanetTable(overview);
  const linked = () => table.rows.find((row) => `#${row.id}` === location.hash);
  table.choose(linked() ?? table.rows[0]);
  onhashchange = () => linked() !== table.chosen && table.choose(linked());
  onresize = () => {
    if (overview.labels) showCalibration(overview.labels);
    showPlanet(overview, table.chosen);
  };
}

start();
