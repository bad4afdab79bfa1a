"use strict";
// Everything from the input reaches the page as text nodes, never as markup.
const byId = id => document.getElementById(id);
const [report, ...functions] = JSON.parse(byId("data").textContent);
// Lines come as runs, each a first number and a length, and pressures as two characters for each line.
function unpack(code, lines) {
  const runs = code.lines.split(" ").map(digits => parseInt(digits, 36)), counts = code.pressure;
  code.lines = runs.flatMap((first, i) => i % 2 === 0 && i + 1 < runs.length ? lines.slice(first, first + runs[i + 1]) : []);
  code.pressure = counts ? code.lines.map((_, i) => [counts.charCodeAt(2 * i) - 63, counts.charCodeAt(2 * i + 1) - 63]) : null;
}
for (const f of functions) {
  const lines = f.lines.split("\n");
  for (const {code} of f.stages) if (code) unpack(code, lines);
  if (f.outcome) f.stages.push({pass: "result", outcome: f.outcome});
}
let rows = []; // the element of each line of the code that is shown
let shown = {func: 0, stage: 0};

/** @param {Element} node @param {Object<string, string|number>} attributes @param {(Node|string)[]} children */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(byId("graph").namespaceURI, tag), attributes, children);
const time = ms => html("span", {class: "time"}, ms.toFixed(3) + " ms");

/** @param {string} id @param {Node[]} children too many, perhaps, to be arguments */
function replace(id, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  byId(id).replaceChildren(fragment);
}

/**
 * Myers's difference. Past a limit on its cost, everything counts as changed.
 * @param {string[]} before @param {string[]} after
 * @returns {[string, number][]} a mark, with a line of before if it is "-", else of after
 */
function difference(before, after) {
  const trace = [];
  const fromAbove = (d, k) => k === -d || (k !== d && trace[d - 1][k - 1 + d - 1] < trace[d - 1][k + 1 + d - 1]);
  for (let d = 0; d <= 3000; d++) {
    trace.push(new Int32Array(2 * d + 1));
    for (let k = -d; k <= d; k += 2) {
      let x = d === 0 ? 0 : fromAbove(d, k) ? trace[d - 1][k + d] : trace[d - 1][k + d - 2] + 1;
      while (x < before.length && x - k < after.length && before[x] === after[x - k]) x++;
      trace[d][k + d] = x;
      if (x < before.length || x - k < after.length) continue;
      const steps = [];
      for (; d > 0; d--) {
        const added = fromAbove(d, k), previous = added ? k + 1 : k - 1, start = trace[d - 1][previous + d - 1];
        for (; x > start + (added ? 0 : 1); x--) steps.push([" ", x - k - 1]);
        steps.push(added ? ["+", start - previous] : ["-", start]);
        [x, k] = [start, previous];
      }
      for (; x > 0; x--) steps.push([" ", x - 1]);
      return steps.reverse();
    }
  }
  return before.map((_, i) => ["-", i]).concat(after.map((_, i) => ["+", i]));
}

const codeAt = (stages, index) => stages.slice(0, index + 1).findLast(stage => stage.code)?.code;

function showCode(code, before) {
  const steps = before ? difference(before.lines, code.lines) : code.lines.map((_, i) => [" ", i]);
  const count = (kind, n) => html("span", {class: kind}, String(n ?? "").padStart(3) + " ");
  rows = [];
  replace("code", steps.map(([mark, line]) => {
    const removed = mark === "-", live = !removed && line >= code.blocks[0].line && code.pressure?.[line] || [];
    const row = html("div", {class: removed ? "removed" : mark === "+" ? "added" : ""});
    if (code.pressure) row.append(count("vector", live[1]), count("scalar", live[0]));
    row.append(html("span", {}, mark + " "), (removed ? before : code).lines[line]);
    if (!removed) rows[line] = row;
    return row;
  }));
  const marked = mark => steps.filter(step => step[0] === mark).length;
  return before ? `: ${marked("+")} lines added, ${marked("-")} removed` : "";
}

function showPressure(code) {
  const chart = byId("pressure");
  chart.style.display = code.pressure ? "" : "none";
  if (!code.pressure) return [];
  const peak = bank => code.pressure.reduce((most, live) => Math.max(most, live[bank]), 0);
  const top = 1.1 * Math.max(peak(0), peak(1), 1);
  chart.setAttribute("viewBox", `0 0 ${code.lines.length} ${top}`);
  replace("pressure", ["scalar", "vector"].map((kind, bank) =>
    svg("polyline", {class: kind, points: code.pressure.map((live, i) => `${i},${top - live[bank]} ${i + 1},${top - live[bank]}`).join(" ")})));
  chart.onclick = event => {
    const box = chart.getBoundingClientRect();
    rows[Math.floor((event.clientX - box.left) / box.width * code.lines.length)]?.scrollIntoView({block: "center"});
  };
  return [". Live at most: ", html("span", {class: "vector"}, peak(1) + " vector"), " and ", html("span", {class: "scalar"}, peak(0) + " scalar"), " registers"];
}

// Blocks stand in one column, with forward edges on its left and back edges on its right.
function showGraph(code) {
  const pitch = 40, height = 22, left = 90, right = 190, top = i => 6 + i * pitch;
  const parts = [];
  code.blocks.forEach((block, from) => {
    for (const to of block.succs ?? []) {
      const back = to <= from, x = back ? right : left, bulge = x + (back ? 1 : -1) * Math.min(26 + 9 * Math.abs(to - from), 110);
      const y1 = top(from) + 16, y2 = top(to) + 6;
      const d = to === from + 1 ? `M140 ${top(from) + height}V${top(to)}` : `M${x} ${y1}C${bulge} ${y1} ${bulge} ${y2} ${x} ${y2}`;
      parts.push(svg("path", {d, class: back ? "back" : "forward"}));
    }
    const node = svg("g", {}, svg("title", {}, block.name), svg("rect", {x: left, y: top(from), width: right - left, height, rx: 4}),
      svg("text", {x: 140, y: top(from) + 15}, block.name.length > 14 ? block.name.slice(0, 13) + "…" : block.name));
    node.onclick = () => rows[block.line].scrollIntoView({block: "start"});
    parts.push(node);
  });
  byId("graph").setAttribute("height", top(code.blocks.length) - 12);
  replace("graph", parts);
}

/** @param {string} caption @param {(string|number)[]} headings @param {(string|number)[][]} body */
function table(caption, headings, body) {
  const row = (tag, cells) => html("tr", {}, ...cells.map(cell => html(tag, {}, String(cell))));
  const node = html("table", {}, html("caption", {}, caption), row("th", headings));
  for (const cells of body) node.append(row("td", cells));
  return node;
}

function showOutcome({assembly, resources: r, remarks, estimate}, code) {
  const parts = [], sum = key => estimate.reduce((total, block) => total + block[key], 0);
  if (r) {
    const figures = [
      ["waves a SIMD", r.is_entry ? r.occupancy : "-"], ["VGPRs", r.vgprs], ["AGPRs", r.agprs], ["SGPRs", r.sgprs], ["LDS bytes", r.lds_bytes],
      ["scratch bytes", r.scratch_bytes + (r.dynamic_stack ? " or more" : "")], ["spilled VGPRs", r.vgpr_spills],
      ["spilled SGPRs", r.sgpr_spills], ["code bytes", r.code_bytes],
    ];
    parts.push(table("Occupancy and resources", figures.map(f => f[0]), [figures.map(f => f[1])]));
  }
  if (remarks) parts.push(table("Remarks", ["where", "pass", "why"], remarks.map(m => [`${m.file}:${m.line}`, m.pass, m.message])));
  if (estimate) {
    const blocks = estimate.map(b => [b.name, b.depth, b.instructions, b.cycles, b.stalls]);
    parts.push(table("Estimate for one wave alone, running each block once",
      ["block", "loop depth", "instructions", "cycles", "of which stalled"], [["all", "", sum("instructions"), sum("cycles"), sum("stalls")], ...blocks]));
  }
  replace("outcome", parts);
  const lines = assembly ?? code.lines;
  showCode({lines, blocks: [{line: 0}]}, null);
  showPressure({});
  replace("summary", ["The result"]);
  const starts = lines.flatMap((line, i) => /^(\.LBB\d+_\d+:|; %bb\.\d+:)/.test(line) ? [i] : []);
  showGraph({blocks: code.blocks.map((block, i) => assembly ? {...block, name: `bb.${i}`, line: starts[i] ?? 0} : block)});
}

// The address holds the choice, as #function/stage, so that a view can be linked to.
function show() {
  const [func, stage] = location.hash.slice(1).split("/").map(Number);
  const within = (n, list) => Number.isInteger(n) ? Math.max(0, Math.min(n, list.length - 1)) : 0;
  const stages = functions[within(func, functions)].stages;
  shown = {func: within(func, functions), stage: within(stage, stages)};
  byId("function").selectedIndex = shown.func;
  replace("passes", stages.map((s, i) => {
    const button = html("button", {class: s.code || s.outcome ? "" : "same", "aria-current": i === shown.stage}, html("span", {}, s.pass), s.ms ? time(s.ms) : "");
    button.onclick = () => go(shown.func, i);
    return button;
  }));
  const current = stages[shown.stage], code = codeAt(stages, shown.stage), before = codeAt(stages, shown.stage - 1);
  byId("outcome").hidden = !current.outcome;
  if (current.outcome) return showOutcome(current.outcome, code);
  const comparable = byId("changes").checked && current.code && before && !before.pressure === !code.pressure;
  const changes = showCode(code, comparable ? before : null);
  const title = shown.stage === 0 ? "The input" : "After " + current.pass + (current.code ? changes : ": no change");
  replace("summary", [title, ...showPressure(code)]);
  showGraph(code);
}

function go(func, stage) { location.hash = `${func}/${stage}`; }

document.title = report.file + " - wavepipe report";
byId("file").textContent = report.file;
byId("notice").textContent = [
  report.error,
  report.truncated && "The report has reached its size limit, and leaves later code out. Choose functions with -filter-print-funcs.",
  !functions.length && "No function was compiled.",
].filter(Boolean).join("\n");
replace("times", (report.times ?? []).map(t => {
  const share = 100 * t.ms / (report.times[0].ms || 1);
  return html("div", {style: `background: linear-gradient(90deg, var(--chosen) ${share}%, transparent ${share}%)`}, html("span", {}, t.pass), time(t.ms));
}));
if (functions.length) {
  replace("function", functions.map(f => html("option", {}, f.name)));
  byId("function").onchange = event => go(event.target.selectedIndex, shown.stage);
  byId("changes").onchange = window.onhashchange = show;
  document.onkeydown = event => {
    const step = {ArrowUp: -1, ArrowDown: 1}[event.key];
    if (!step || event.target.closest("select, #code")) return;
    event.preventDefault();
    go(shown.func, shown.stage + step);
  };
  show();
}
