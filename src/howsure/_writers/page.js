"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
const FIRST_ROWS = 10;

// A cell sorts by the number that it starts with. Words follow the numbers.
function numberIn(cell) {
  const found = cell.textContent.replaceAll("−", "-").replaceAll(",", "").trim()
    .match(/^(?:< )?([-+]?\d*\.?\d+(?:e-?\d+)?)/);
  return found ? Number(found[1]) : NaN;
}

function sort(table, title) {
  const way = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  all("[aria-sort]", table).forEach(each => each.removeAttribute("aria-sort"));
  title.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
  const order = (...rows) => {
    const [a, b] = rows.map(row => row.cells[title.cellIndex]);
    const [x, y] = [a, b].map(numberIn);
    const byWords = a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    return isNaN(x) - isNaN(y) || way * (x - y || byWords);
  };
  for (const body of table.tBodies) body.append(...all("tr:not(.group)", body).sort(order));
}

function showFirst(table, count) {
  all("tbody tr:not(.group)", table).forEach((row, at) => row.classList.toggle("later", at >= count));
  for (const row of all(".group", table)) {
    row.classList.toggle("later", row.nextElementSibling.classList.contains("later"));
  }
}

for (const table of all(".table:not(.matrix) table")) {
  const rows = all("tbody tr:not(.group)", table).length;
  let shown = rows > FIRST_ROWS + 2 && !table.closest("#summary") ? FIRST_ROWS : rows;
  for (const title of rows > 2 ? all("thead th", table) : []) {
    const button = made("button", { type: "button" });
    button.append(...title.childNodes);
    title.append(button);
    button.onclick = () => { sort(table, title); showFirst(table, shown); };
  }
  if (shown < rows) {
    const more = made("button", { type: "button", className: "more" });
    const show = count => {
      showFirst(table, shown = count);
      more.textContent = shown < rows ? `Show all ${rows} rows` : `Show the first ${FIRST_ROWS}`;
    };
    more.onclick = () => show(shown < rows ? rows : FIRST_ROWS);
    show(shown);
    table.parentNode.after(more);
  }
}

// A browser shows a title late, and never on touch.
const tip = made("div", { className: "tooltip", hidden: true });
document.querySelector("main").append(tip);
for (const title of all("svg title")) {
  title.parentNode.dataset.tip = title.textContent;
  title.remove();
}
function showTip(event) {
  const text = event.target.closest?.("[data-tip]")?.dataset.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(event.clientX + 12, room))}px`;
  tip.style.top = `${event.clientY - tip.offsetHeight - 10}px`;
}
addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);

const links = all("nav a"), sections = all("main > section");
function markPlace() {
  tip.hidden = true;
  const current = sections.findLast(each => each.getBoundingClientRect().top < innerHeight / 3);
  for (const [at, link] of links.entries()) {
    if (sections[at] !== current) link.removeAttribute("aria-current");
    else if (!link.hasAttribute("aria-current")) {
      link.setAttribute("aria-current", "location");
      link.parentNode.scrollTo(link.offsetLeft - 60, link.offsetTop - innerHeight / 2);
    }
  }
}
addEventListener("scroll", markPlace, { passive: true });
markPlace();

// On paper, the folded parts form an appendix.
addEventListener("beforeprint", () => {
  const appendix = made("section", { id: "appendix" });
  appendix.append(made("h2", { textContent: "Appendix" }));
  for (const fold of all("details")) {
    const [summary, ...parts] = fold.cloneNode(true).children;
    appendix.append(made("h2", { textContent: summary.dataset.topic }), ...parts);
  }
  document.getElementById("appendix")?.remove();
  document.querySelector("main").append(appendix);
});
addEventListener("afterprint", () => document.getElementById("appendix")?.remove());
