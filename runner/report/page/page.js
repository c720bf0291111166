"use strict";

const PAGE = 100;
const MARKS = {
  ".": ["right", "#b7dfc0"],
  x: ["wrong", "#cf222e"],
  u: ["unwritten", "#0550ae"],
  d: ["disturbed", "#e69f00"],
  " ": ["not compared", "#ddd"],
};
const cells = JSON.parse(document.getElementById("data").textContent);

// Strings become text nodes, so nothing from a plan is ever read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function expandable(summary, makeContent) {
  const details = element("details", "", element("summary", "", ...summary));
  details.addEventListener("toggle", () => details.append(makeContent()), { once: true });
  return details;
}

// Fills `container` a page at a time, and gives the button that adds the next page.
function paged(container, items, draw) {
  const more = element("button", "");
  let shown = 0;
  more.onclick = () => {
    container.append(...items.slice(shown, shown + PAGE).map(draw));
    shown += PAGE;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
  };
  more.onclick();
  return more;
}

function badge(result) {
  const good = ["passed", "killed"].includes(result.state);
  return element("span", `badge ${result.bad ? "bad" : good ? "good" : "neutral"}`, result.state);
}

function drawPicture(figure, { argument, shape, rows }) {
  const canvas = element("canvas", "");
  [canvas.width, canvas.height] = [rows[0].length, rows.length];
  const scale = Math.max(4, Math.min(16, Math.floor(768 / canvas.width), Math.floor(256 / canvas.height)));
  canvas.style.width = `${canvas.width * scale}px`;
  const context = canvas.getContext("2d");
  rows.forEach((row, y) =>
    [...row].forEach((mark, x) => {
      context.fillStyle = MARKS[mark][1];
      context.fillRect(x, y, 1, 1);
    }),
  );
  const keys = [...new Set(rows.join(""))].map((mark) => {
    const key = element("span", "key", MARKS[mark][0]);
    key.style.borderColor = MARKS[mark][1];
    return key;
  });
  const shrunk = shape.reduce((a, b) => a * b, 1) > canvas.width * canvas.height;
  const caption = `${argument}[${shape.join(" × ")}], last axis across${shrunk ? ", several elements a square" : ""}`;
  figure.append(canvas, element("figcaption", "", caption, ...keys));
  return figure;
}

function drawResult({ cell, result }) {
  const where = element("small", "", `${result.kind}, ${cell.title}`);
  return expandable([badge(result), ` ${result.name} `, where], () => {
    const kills = (result.killers ?? []).map(([set, cases]) => `killed by ${set}: ${cases.join(", ")}`);
    const content = element("div", "", element("pre", "", [result.text ?? result.state, ...kills].join("\n")));
    if (result.picture) content.append(drawPicture(element("figure", ""), result.picture));
    return content;
  });
}

function drawKills(cell) {
  const mutants = cell.results.filter((result) => result.origin && result.state !== "skipped");
  if (!mutants.length) return;
  const sets = [...new Set(mutants.flatMap((mutant) => (mutant.killers ?? []).map(([set]) => set)))];
  const drawMutant = (mutant) => {
    const killers = new Map(mutant.killers);
    const marks = sets.map((set) => {
      const cases = killers.get(set);
      if (!cases) return "";
      const mark = mutant.everyCase ? String(cases.length) : "●";
      return expandable([mark], () => element("pre", "", cases.join("\n")));
    });
    const outcome = element("td", "", badge(mutant), mutant.diagnosticOnly ? " by a diagnostic alone" : "");
    return element("tr", "", element("td", "", mutant.name), outcome, ...marks.map((mark) => element("td", "", mark)));
  };
  const details = expandable([`${cell.title}: ${mutants.length.toLocaleString("en")} mutants`], () => {
    const headings = ["mutant", "outcome", ...sets].map((heading) => element("th", "", heading));
    const table = element("table", "", element("tr", "", ...headings));
    return element("div", "scroll", table, paged(table, mutants, drawMutant));
  });
  details.open = mutants.length <= PAGE / 2 || !document.querySelector("#kills details");
  document.getElementById("kills").append(details);
}

const form = document.querySelector("form");
const everything = cells.flatMap((cell) => cell.results.map((result) => ({ cell, result })));

function filter() {
  const wanted = form.cell.value ? cells[form.cell.value] : null;
  const search = form.search.value.toLowerCase();
  const found = everything.filter(
    ({ cell, result }) =>
      (!wanted || cell === wanted) &&
      (!form.bad.checked || result.bad) &&
      [result.name, result.kind, result.set, result.state, result.text].join("\n").toLowerCase().includes(search),
  );
  form.count.value = `${found.length.toLocaleString("en")} of ${everything.length.toLocaleString("en")}`;
  const rows = element("div", "");
  document.getElementById("list").replaceChildren(rows, paged(rows, found, drawResult));
}

cells.forEach((cell, number) => form.cell.append(new Option(cell.title, number)));
cells.forEach(drawKills);
for (const figure of document.querySelectorAll("figure[data-picture]")) {
  drawPicture(figure, JSON.parse(figure.dataset.picture));
}
for (const link of document.querySelectorAll("a[data-cell]")) {
  link.onclick = () => {
    form.cell.value = link.dataset.cell;
    form.search.value = link.dataset.search ?? "";
    form.bad.checked = "bad" in link.dataset;
    filter();
  };
}
form.oninput = filter;
form.onsubmit = (event) => event.preventDefault();
filter();
