"use strict";
const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent), ways = report.ways, others = [...ways.keys()].slice(1);
report.kernels.forEach((kernel, index) => { kernel.index = index; });

// Everything is built from nodes, so that names and messages stay text.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (id, children) => { byId(id).replaceChildren(); fill(byId(id), {}, children); };
const cell = (text, kind = "") => element("td", {class: kind}, text);
const heading = titles => element("tr", {}, titles.map(title => element("th", {}, title)));

const colour = way => ["#7a8494", "#2f7de1", "#e07b16", "#a855c7", "#169c8a", "#d6457a", "#8a9a1b"][way % 7];
const named = way => [element("span", {class: "key", style: `background: ${colour(way)}`}), ways[way].name];
const failed = result => result.reason !== undefined;
const percent = ratio => (ratio >= 1 ? "+" : "−") + Math.abs(100 * (ratio - 1)).toFixed(1) + "%";
const figure = (result, key) => result.verdict === "does not compile" || result[key] === undefined ? "–" : result[key].toLocaleString("en");
const ratioOf = (kernel, way, key) => kernel.results[0][key] && kernel.results[way][key] ? kernel.results[way][key] / kernel.results[0][key] : undefined;
const toneOf = (low, high) => high < 1 ? "good" : low > 1 ? "bad" : "dim";

function showSummary() {
  byId("title").textContent = `${ways.length} ways to compile ${report.kernels.length} kernels`;
  replace("conclusions", others.map(way => element("p", {}, element("b", {}, ways[way].name), ` against ${ways[0].name}: ${ways[way].conclusion}.`)));
  const verdicts = ["right", "wrong", "does not compile", "not run"];
  replace("summary", [heading(["way", ...verdicts, "use scratch", ...report.measures.map(m => m[1])]), ways.map((summary, way) => element("tr", {},
    cell(named(way)),
    verdicts.map((verdict, i) => cell(summary.verdicts[verdict] ?? 0, (i === 1 || i === 2) && summary.verdicts[verdict] ? "bad" : "")),
    cell(summary.kernels_with_scratch),
    report.measures.map(([key]) => {
      const change = summary.changes[key];
      return change?.kernels ? cell(percent(change.ratio), toneOf(change.low, change.high)) : cell("–", "dim");
    })))]);
  byId("method").textContent = `Changes are geometric means against ${ways[0].name}; grey ones may be chance. ` +
    `For one kernel, ${+(100 * report.noise).toFixed(2)}% is taken as noise.` +
    (report.time_unit === "estimated cycles" ? " Cycles are a model's estimate, not a measurement of hardware." : "");
}

const width = 640, height = 320, margin = {left: 64, right: 16, top: 26, bottom: 40};

// logScale maps values to pixels, with about six round ticks.
function logScale(values, from, to) {
  const low = values.reduce((a, b) => Math.min(a, b)) / 1.02, high = values.reduce((a, b) => Math.max(a, b)) * 1.02;
  const at = value => from + (to - from) * Math.log(value / low) / Math.log(high / low);
  const ticks = [];
  if (high / low < 5) {
    const power = 10 ** Math.floor(Math.log10((high - low) / 7)), step = [1, 2, 5, 10].map(n => n * power).find(s => (high - low) / s <= 7);
    for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(+(n * step).toPrecision(10));
  } else {
    for (let power = 10 ** Math.floor(Math.log10(low)); power <= high; power *= 10) {
      ticks.push(...(high / low > 300 ? [1] : high / low > 15 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7]).map(n => n * power).filter(tick => tick >= low && tick <= high));
    }
  }
  return {at, ticks, low, high};
}

function plot(title, xLabel, y, label, behind, marks) {
  const text = (x, top, anchor, words) => shape("text", {x, y: top, "text-anchor": anchor}, words);
  return shape("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title}, behind,
    y.ticks.flatMap(tick => [
      shape("line", {x1: margin.left, x2: width - margin.right, y1: y.at(tick), y2: y.at(tick)}),
      text(margin.left - 6, y.at(tick) + 4, "end", label(tick))]),
    text(margin.left, 14, "start", title), text((width + margin.left) / 2, height - 4, "middle", xLabel), marks);
}

function dot(point, x, y) {
  const tip = shape("title", {}, `${point.kernel.kernel} on ${point.kernel.chip}: ${ways[point.way].name} ${percent(point.ratio)}`);
  return shape("a", {href: `#${point.kernel.index},0,${point.way}`, tabindex: -1}, shape("circle", {cx: x, cy: y, r: 3.5, fill: colour(point.way)}, tip));
}

function showPlots(kernels, key, title) {
  const series = others.map(way => kernels.map(kernel => ({kernel, way, ratio: ratioOf(kernel, way, key)})).filter(p => p.ratio).sort((a, b) => a.ratio - b.ratio));
  const points = series.flat(), left = margin.left, right = width - margin.right, bottom = height - margin.bottom;
  replace("legend", others.map(way => element("span", {}, named(way))));
  if (points.length === 0) return replace("plots", [element("p", {class: "dim"}, `No kernel here has ${title} in two ways.`)]);

  const y = logScale([...points.map(p => p.ratio), 1 + report.noise, 1 / (1 + report.noise)], bottom, margin.top);
  const band = () => [shape("rect", {class: "noise", x: left, width: right - left, y: y.at(1 + report.noise), height: y.at(1) * 2 - 2 * y.at(1 + report.noise)})];
  const even = () => shape("line", {class: "even", x1: left, x2: right, y1: y.at(1), y2: y.at(1)});
  const x = logScale(points.map(p => p.kernel.results[0][key]), left + 8, right - 8);
  const times = tick => +tick.toPrecision(4) + "×", short = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 4});
  replace("plots", [
    plot(`${title} over those of ${ways[0].name}; lower is better`, "kernels, in each way's order", y, times, band(),
      [even(), ...series.flatMap(list => list.map((p, i) => dot(p, left + (right - left) * (i + 0.5) / list.length, y.at(p.ratio))))]),
    plot("the same, by the kernel's size", `${title} with ${ways[0].name}`, y, times, band(), [
      even(), ...x.ticks.map(tick => shape("text", {x: x.at(tick), y: bottom + 16, "text-anchor": "middle"}, short.format(tick))),
      ...points.map(p => dot(p, x.at(p.kernel.results[0][key]), y.at(p.ratio)))]),
  ]);
}

const order = {column: 0, sign: 1};

function showKernels() {
  const [key, title] = report.measures[byId("measure").selectedIndex], chip = byId("chip"), part = byId("filter").value.trim().toLowerCase();
  const kernels = report.kernels.filter(k => (chip.selectedIndex === 0 || k.chip === chip.value) &&
    k.kernel.toLowerCase().includes(part) && (!byId("failing").checked || k.results.some(failed)));
  const value = way => ({title: ways[way].name, sort: k => k.results[way][key], cell: k => {
    const result = k.results[way];
    return failed(result) ? element("td", {class: "bad", title: result.reason}, result.verdict) : cell(figure(result, key));
  }});
  const change = way => ({title: "change", sort: k => ratioOf(k, way, key), cell: k => {
    const ratio = ratioOf(k, way, key);
    return ratio ? cell(percent(ratio), toneOf(ratio / (1 + report.noise), ratio * (1 + report.noise))) : cell("–", "dim");
  }});
  const columns = [
    {title: "kernel", sort: k => k.kernel, cell: k => cell(element("a", {href: `#${k.index},0,1`}, k.kernel))},
    {title: "chip", sort: k => k.chip, cell: k => cell(k.chip)},
    value(0), ...others.flatMap(way => [value(way), change(way)])];
  const by = columns[order.column].sort;
  kernels.sort((a, b) => (by(a) === undefined) - (by(b) === undefined) || order.sign * ((by(a) > by(b)) - (by(a) < by(b))));
  const titles = columns.map((column, i) => {
    const button = element("button", {}, column.title);
    button.onclick = () => { Object.assign(order, {column: i, sign: order.column === i ? -order.sign : 1}); showKernels(); };
    return element("th", i === order.column ? {"aria-sort": order.sign > 0 ? "ascending" : "descending"} : {}, button);
  });
  byId("count").textContent = `${title} of ${kernels.length} kernels; choose one to see its assembly`;
  replace("kernels", [element("thead", {}, element("tr", {}, titles)), element("tbody", {}, kernels.map(k => element("tr", {}, columns.map(c => c.cell(k)))))]);
  showPlots(kernels, key, title);
}

// functionsOf returns the instructions of each function, by its heading.
async function functionsOf(packed) {
  const functions = new Map();
  if (!packed) return functions;
  const bytes = Uint8Array.from(atob(packed), c => c.charCodeAt(0));
  let lines;
  for (const line of (await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text()).split("\n")) {
    if (line.startsWith(" ")) lines.push(line.slice(1));
    else if (line) functions.set(line, lines = []);
  }
  return functions;
}

// pair lines up two listings by their longest common run of mnemonics. Long ones go a window at a time.
function pair(a, b) {
  const ids = new Map(), idOf = line => {
    const mnemonic = line.split(" ")[0].replace(/_e(32|64)$/, "");
    return ids.get(mnemonic) ?? ids.set(mnemonic, ids.size).get(mnemonic);
  };
  const p = a.map(idOf), q = b.map(idOf), rows = [], span = 2000;
  let i = 0, j = 0, gone = [], come = [];
  const flush = () => {
    for (let k = 0; k < Math.max(gone.length, come.length); k++) rows.push([gone[k], come[k], false]);
    gone = [], come = [];
  };
  while (i < a.length || j < b.length) {
    const n = Math.min(span, a.length - i), m = Math.min(span, b.length - j), common = new Uint16Array((n + 1) * (m + 1));
    const last = i + n === a.length && j + m === b.length, at = (s, t) => s * (m + 1) + t;
    for (let s = n - 1; s >= 0; s--) for (let t = m - 1; t >= 0; t--) {
      common[at(s, t)] = p[i + s] === q[j + t] ? common[at(s + 1, t + 1)] + 1 : Math.max(common[at(s + 1, t)], common[at(s, t + 1)]);
    }
    for (let s = 0, t = 0; (s < n || t < m) && (last || Math.max(s, t) < span / 2);) {
      if (s < n && t < m && p[i] === q[j]) { flush(); rows.push([a[i++], b[j++], true]); s++, t++; }
      else if (t === m || s < n && common[at(s + 1, t)] >= common[at(s, t + 1)]) { gone.push(a[i++]); s++; }
      else { come.push(b[j++]); t++; }
    }
  }
  flush();
  return rows;
}

async function showDetail(kernel, sides) {
  byId("kernel").textContent = `${kernel.kernel} on ${kernel.chip}`;
  const columns = [...report.measures, ["executed", "executed"], ["waves_per_simd", "waves/SIMD"]];
  replace("figures", [heading(["way", "results", ...columns.map(c => c[1])]), kernel.results.map((result, way) => element("tr", {},
    cell(named(way)), cell(result.verdict, failed(result) ? "bad" : ""), columns.map(([key]) => cell(figure(result, key)))))]);
  replace("reasons", kernel.results.flatMap((result, way) => failed(result) ? [element("p", {class: "bad"}, `${ways[way].name}: ${result.reason}`)] : []));
  [byId("left").selectedIndex, byId("right").selectedIndex] = sides;
  replace("assembly", []);
  const asked = location.hash, [a, b] = await Promise.all(sides.map(way => functionsOf(report.packed[report.listings[kernel.index][way]])));
  if (location.hash !== asked) return;
  const rows = [...new Set([...a.keys(), ...b.keys()])].flatMap(name => [
    heading([a, b].map(side => side.has(name) ? `${name} ${side.get(name).length} instructions` : "")),
    ...pair(a.get(name) ?? [], b.get(name) ?? []).map(([left, right, same]) => element("tr", {},
      cell(left ?? "", same || !left ? "" : "removed"), cell(right ?? "", same || !right ? "" : "added")))]);
  replace("assembly", rows.length ? rows : [heading(["This page has no assembly for these."])]);
}

let scrolled = 0;

// The address holds the kernel and the two ways that are shown, so that it can be passed on and Back works.
async function route() {
  const [index, ...sides] = location.hash.slice(1).split(",").map(n => parseInt(n)), kernel = report.kernels[index];
  const detailed = Boolean(kernel) && sides.length === 2 && sides.every(way => ways[way]);
  if (!byId("overview").hidden) scrolled = scrollY;
  byId("overview").hidden = detailed;
  byId("detail").hidden = !detailed;
  scrollTo(0, detailed ? 0 : scrolled);
  if (detailed) await showDetail(kernel, sides);
}

const options = texts => texts.map(text => element("option", {}, text));
replace("measure", options(report.measures.map(m => m[1])));
replace("chip", options(["all", ...[...new Set(report.kernels.map(k => k.chip))].sort()]));
for (const id of ["measure", "chip", "filter", "failing"]) byId(id).oninput = showKernels;
for (const id of ["left", "right"]) {
  replace(id, options(ways.map(way => way.name)));
  byId(id).onchange = () => { location.hash = [parseInt(location.hash.slice(1)), byId("left").selectedIndex, byId("right").selectedIndex]; };
}
onhashchange = route;
showSummary();
showKernels();
route();
