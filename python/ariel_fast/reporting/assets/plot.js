// Elements, packed arrays and plots. Text from the data only ever becomes a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const readBlock = (id) => JSON.parse(byId(id).textContent);
const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

function unpack([low, step, text]) {
  const view = new DataView(bytesOf(text).buffer);
  return Array.from({ length: view.byteLength / 2 }, (_, i) => {
    const count = view.getUint16(2 * i, true);
    return count === 65535 ? NaN : low + step * count;
  });
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const definitions = (pairs) =>
  pairs.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));

const formats = []; // each takes long to make

function fixed(value, decimals) {
  formats[decimals] ??= new Intl.NumberFormat("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  return formats[decimals].format(value);
}

// The range of some series, with a margin.
function extent(series, margin = 0.06) {
  const values = series.flat().filter(Number.isFinite);
  if (!values.length) return [0, 1];
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const padding = (high - low) * margin || Math.abs(high) * 1e-3 || 1;
  return [low - padding, high + padding];
}

// About `count` round values in a range, each with its label.
function ticks([low, high], count) {
  const rough = (high - low) / Math.max(count, 4);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const decimals = Math.min(12, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  return values.map((value) => [value, fixed(value, decimals)]);
}

// A heading, with a legend of [style, name] entries.
const heading = (title, ...legend) =>
  html("h3", {}, title, ...legend.map(([style, name]) => html("span", { class: style }, name)));

// Axes as wide as `parent`, which must be on the page. A NaN point is left out.
class Plot {
  constructor(parent, { height, x, y, xLabel, yLabel, yTicks }) {
    const width = parent.clientWidth;
    this.box = { x: 66, y: 6, width: Math.max(width - 74, 1), height: height - (xLabel ? 40 : 12) };
    const box = this.box;
    const [right, bottom] = [box.x + box.width, box.y + box.height];
    this.x = (value) => box.x + (box.width * (value - x[0])) / (x[1] - x[0]);
    this.y = (value) => bottom - (box.height * (value - y[0])) / (y[1] - y[0]);
    this.root = parent.appendChild(svg("svg", { width, height, role: "img", "aria-label": yLabel }));
    const label = (text, anchor, place) => this.root.append(svg("text", { "text-anchor": anchor, ...place }, text));
    for (const [value, text] of ticks(x, box.width / 70)) {
      this.path("grid", `M${this.x(value)},${box.y}V${bottom}`);
      if (xLabel) label(text, "middle", { x: this.x(value), y: bottom + 14 });
    }
    for (const [value, text] of yTicks ?? ticks(y, box.height / 36)) {
      this.path("grid", `M${box.x},${this.y(value)}H${right}`);
      label(text, "end", { x: box.x - 5, y: this.y(value) + 4 });
    }
    if (xLabel) label(xLabel, "middle", { x: box.x + box.width / 2, y: height - 4 });
    label(yLabel, "middle", { transform: `translate(11,${box.y + box.height / 2}) rotate(-90)` });
  }

  path(style, d) {
    this.root.append(svg("path", { class: style, d }));
  }

  points(xs, ys) {
    const place = (x, y) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`;
    return xs.flatMap((x, i) => (Number.isFinite(x + ys[i]) ? [place(x, ys[i])] : []));
  }

  line(style, xs, ys) {
    this.path(`line ${style}`, this.points(xs, ys).map((point, i) => (i ? "L" : "M") + point).join(""));
  }

  dots(style, xs, ys) {
    this.path(`dots ${style}`, this.points(xs, ys).map((point) => `M${point}h0`).join(""));
  }

  band(style, xs, lows, highs) {
    const outline = [...this.points(xs, lows), ...this.points(xs, highs).reverse()];
    this.path(`area ${style}`, `M${outline.join("L")}Z`);
  }

  image(canvas) {
    this.root.append(svg("image", { ...this.box, preserveAspectRatio: "none", href: canvas.toDataURL() }));
  }
}
