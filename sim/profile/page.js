"use strict";
const colours = ["#2f9e6e", "#9ccc65", "#e6b422", "#3b74d9", "#62c3e8", "#9c5fd0", "#e0603a", "#a1887f", "#e578ae"];
const advice = {
  "matrix unit": "The matrix units are the limit; only fewer or narrower matrix operations would help.",
  "vector ALU": "Vector arithmetic is the limit; look for the lines that issue the most.",
  "transcendental unit": "Transcendental instructions are the limit.",
  "scalar unit": "Scalar instructions are the limit.",
  "LDS": "LDS is the limit; look for bank conflicts, and for narrow accesses that could be wide.",
  "first cache": "The address unit and first cache are the limit; look for scattered or narrow accesses.",
  "memory": "The bandwidth of memory is the limit; look for wasted bytes, and for data that is read again.",
  "dispatcher": "Starting waves is the limit; give each more work.",
  "atomics on one line": "Atomics on the same bytes go one after another; combine them within a wave or a group first.",
};
const maxRows = 3000;
const byId = id => document.getElementById(id);
const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const count = n => n.toLocaleString("en");
const percent = x => (100 * x).toFixed(x > 0 && x < 0.1 ? 1 : 0) + "%";
const bytes = n => n < 1e4 ? `${n} B` : n < 1e7 ? `${Math.round(n / 1e3)} kB` : `${count(Math.round(n / 1e6))} MB`;
const lineName = row => row.line ? `${row.file.split(/[\\/]/).pop()}:${row.line}` : "";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function bar(parts) {
  return element("div", {className: "bar"}, ...parts.filter(p => p.share > 0).map(p =>
    element("i", {style: `width:${100 * p.share}%;background:${p.colour}`, title: p.title ?? ""})));
}

function meters(id, rows) {
  byId(id).replaceChildren(...rows.flatMap(row => [
    element("span", {}, row.keyed ? element("i", {className: "key", style: `background:${row.colour}`}) : "", row.name),
    bar([row]), element("span", {className: "number"}, percent(row.share))]));
}

// costOf adds up instructions.
function costOf(instructions) {
  const total = field => sum(instructions.map(i => i[field] ?? 0));
  const cycles = data.causes.map((_, c) => sum(instructions.map(i => i.cycles[c])));
  return {cycles, time: sum(cycles), executed: total("executed"), conflicts: total("bank_conflicts"),
    moved: total("bytes_moved"), wasted: total("bytes_moved") - total("bytes_used"), missed: total("bytes_missed")};
}

function costColumns(rows, whole) {
  const most = rows.reduce((a, row) => Math.max(a, row.time), 1);
  const worst = row => row.cycles.indexOf(Math.max(...row.cycles));
  return [
    {name: "Executed", kind: "number", key: r => r.executed, show: r => count(r.executed)},
    {name: "Wave cycles", kind: "number", key: r => r.time, show: r => count(r.time)},
    {name: "Share", kind: "number", key: r => r.time, show: r => percent(r.time / whole.time)},
    {name: "By cause", key: r => r.time, show: r => bar(r.cycles.map((n, c) =>
      ({share: n / most, colour: colours[c], title: `${data.causes[c]}: ${count(n)} cycles`})))},
    {name: "Mostly", key: worst, show: r => r.time ? data.causes[worst(r)] : ""},
    {name: "Bank conflicts", kind: "number warn", key: r => r.conflicts, show: r => r.conflicts ? count(r.conflicts) : ""},
    {name: "Wasted", kind: "number warn", key: r => r.wasted, show: r => r.wasted ? `${bytes(r.wasted)} (${percent(r.wasted / r.moved)})` : ""},
    {name: "Missed", kind: "number", key: r => r.missed, show: r => r.missed ? bytes(r.missed) : ""},
  ];
}

// fillTable shows rows in their own order, or with the largest of a clicked column first.
function fillTable(table, columns, rows, decorate = () => {}) {
  const sorted = columns[table.dataset.sort];
  const shown = sorted?.key ? [...rows].sort((a, b) => sorted.key(b) - sorted.key(a)) : rows;
  const head = columns.map((column, i) => element("th", {
    className: column.kind ?? "", ariaSort: column === sorted ? "descending" : null,
    onclick() {
      table.dataset.sort = i;
      fillTable(table, columns, rows, decorate);
    },
  }, column.name));
  const body = shown.slice(0, maxRows).map(row => {
    const made = element("tr", {}, ...columns.map(c =>
      element("td", {className: c.kind ?? "", title: c.kind === "code" ? c.show(row) : ""}, c.show(row))));
    decorate(made, row);
    return made;
  });
  if (rows.length > maxRows) {
    body.push(element("tr", {}, element("td", {colSpan: columns.length}, `${count(rows.length - maxRows)} more: sort or filter to see them.`)));
  }
  table.replaceChildren(element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body));
}

function showCode(instructions, whole) {
  const rows = instructions.map(i => ({...i, ...costOf([i]), where: `${i.file}:${i.line}`}));
  const groups = new Map();
  for (const row of rows) {
    groups.set(row.where, groups.get(row.where) ?? []);
    groups.get(row.where).push(row);
  }
  const lines = [...groups].map(([where, all]) => ({where, file: all[0].file ?? "", line: all[0].line ?? 0, ...costOf(all)}))
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  let picked = null;
  const showInstructions = () => {
    const wanted = byId("filter").value.toLowerCase();
    const shown = rows.filter(r => (!picked || r.where === picked.where) && `${r.place} ${r.text} ${lineName(r)}`.toLowerCase().includes(wanted));
    Object.assign(byId("all"), {hidden: !picked, textContent: picked ? `Only ${lineName(picked) || "those with no line"}: show all` : ""});
    fillTable(byId("instructions"), [
      {name: "Address", show: r => element("span", {title: r.place}, r.address.toString(16))},
      {name: "Line", show: lineName},
      {name: "Instruction", kind: "code", show: r => r.text}, ...costColumns(rows, whole)], shown);
  };
  const pick = line => {
    picked = line;
    showLines();
    showInstructions();
  };
  const showLines = () => fillTable(byId("lines"), [
    {name: "Line", show: r => element("span", {title: r.file}, lineName(r) || "no line")},
    {name: "Source", kind: "code", show: r => data.sources?.[r.file]?.[r.line] ?? ""}, ...costColumns(lines, whole)], lines,
  (made, line) => Object.assign(made, {className: line === picked ? "picked" : "", onclick: () => pick(line === picked ? null : line)}));
  byId("source").hidden = !lines.some(line => line.line);
  byId("filter").oninput = showInstructions;
  byId("all").onclick = () => pick(null);
  pick(null);
  const hottest = byId("instructions").tBodies[0].rows[rows.reduce((best, row, i) => row.time > rows[best].time ? i : best, 0)];
  byId("instructions").parentElement.scrollTop = (hottest?.offsetTop ?? 0) - innerHeight / 4;
}

// showTimeline gives each SIMD a band, in which a wave takes the first row that is free.
function showTimeline(waves) {
  const rows = [];
  for (const wave of [...waves].sort((a, b) => a.simd - b.simd || a.start - b.start)) {
    const row = rows.find(r => r[0].simd === wave.simd && r.at(-1).end <= wave.start);
    row ? row.push(wave) : rows.push([wave]);
  }
  const canvas = byId("timeline"), left = 58, axis = 22, pitch = Math.max(5, Math.min(18, Math.floor(300 / rows.length)));
  const width = canvas.clientWidth, height = rows.length * pitch + axis, end = Math.max(1, ...waves.map(w => w.end));
  const scale = (width - left) / end, pen = canvas.getContext("2d");
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio, style: `height:${height}px`});
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  const ink = getComputedStyle(byId("pointed")).color;
  rows.forEach((row, y) => {
    pen.fillStyle = ink;
    if (y === 0 || rows[y - 1][0].simd !== row[0].simd) pen.fillText(`SIMD ${row[0].simd}`, 0, y * pitch + 11);
    for (const wave of row) {
      [...wave.causes].forEach((cause, i) => {
        const from = wave.start + i * wave.step, to = Math.min(from + wave.step, wave.end);
        pen.fillStyle = colours[cause];
        pen.fillRect(left + from * scale, y * pitch, (to - from) * scale + 0.5, pitch - 1);
      });
    }
  });
  pen.fillStyle = ink;
  const tick = [1, 2, 5, 10].map(n => n * 10 ** Math.floor(Math.log10(Math.max(end / 8, 1)))).find(n => n >= end / 8);
  for (let at = 0; at * scale < width - left - 60; at += tick) {
    pen.fillRect(left + at * scale, height - axis, 1, 6);
    pen.fillText(at ? count(at) : "0 cycles", left + at * scale + 3, height - 4);
  }
  canvas.onmousemove = event => {
    const at = (event.offsetX - left) / scale;
    const wave = rows[Math.floor(event.offsetY / pitch)]?.find(w => w.start <= at && at < w.end);
    if (!wave) return;
    const cause = data.causes[wave.causes[Math.floor((at - wave.start) / wave.step)]];
    byId("pointed").textContent = `Wave ${wave.wave} of group ${wave.group}, from ${count(wave.start)} to ${count(wave.end)}. At ${count(Math.round(at))}: ${cause}.`;
  };
}

function explainBound(launch) {
  const {timing, occupancy} = launch;
  if (!timing.bound.startsWith("latency")) return advice[timing.bound] ?? `The bandwidth of the ${timing.bound} is the limit.`;
  const few = timing.compute_units_used < timing.compute_units ? `The grid fills only ${timing.compute_units_used} of ${timing.compute_units} compute units.`
    : `A SIMD holds at most ${occupancy.waves_per_simd} waves, limited by ${occupancy.limited_by}.`;
  return `No part of the chip is kept busy: there is too little work in flight. ${few}`;
}

function show(launch) {
  const {timing, occupancy} = launch, whole = costOf(timing.profile.instructions);
  document.title = byId("title").textContent = `${launch.kernel} on ${launch.chip}`;
  byId("figures").replaceChildren(...[
    [count(timing.estimated_cycles), `estimated cycles: ${Number(timing.estimated_microseconds.toPrecision(3))} µs on the ${timing.card}`],
    [count(launch.instructions.total), `instructions in ${count(launch.waves)} waves of ${launch.wave_size} lanes`],
    [`${occupancy.waves_per_simd} waves`, `fit a SIMD, limited by ${occupancy.limited_by}`],
    [`${occupancy.vgprs} VGPRs`, `${bytes(occupancy.lds_bytes)} of LDS, ${bytes(occupancy.scratch_bytes)} of scratch a lane`],
    [count(whole.conflicts), "cycles of LDS bank conflicts"],
    [percent(whole.wasted / Math.max(whole.moved, 1)), `wasted, of ${bytes(whole.moved)} in cache lines touched`],
  ].map(([figure, label]) => element("div", {}, element("b", {}, figure), element("span", {}, label))));
  byId("bound").replaceChildren(element("b", {}, `Bound by ${timing.bound}. `), explainBound(launch));
  meters("resources", timing.resources.filter((r, i) => i === 0 || r.busy >= 0.005).map((r, i) => ({name: r.name, share: r.busy, colour: i ? "#8793a1" : colours[6]})));
  meters("causes", data.causes.map((name, c) => ({name, keyed: true, share: whole.cycles[c] / Math.max(whole.time, 1), colour: colours[c]})));
  (window.onresize = () => showTimeline(timing.profile.timeline))();
  showCode(timing.profile.instructions, whole);
}

const chooser = byId("launch");
chooser.append(...data.launches.map((l, i) => new Option(`${i}: ${l.kernel}, ${count(l.timing.estimated_cycles)} cycles`)));
chooser.hidden = data.launches.length < 2;
chooser.onchange = () => show(data.launches[chooser.selectedIndex]);
chooser.onchange();
