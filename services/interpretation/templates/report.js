// Shows a number's evidence in place, and a mark's values. The page is complete without this.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const target = (link) => document.getElementById(link.getAttribute("href").slice(1));

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Under the thing it is about, or above it where only that has room.
function place(box, anchor) {
  const { left, width, top, bottom } = anchor.getBoundingClientRect();
  box.style.left = "0";
  const room = document.documentElement.clientWidth - box.offsetWidth - 8;
  const isAbove = bottom + box.offsetHeight + 8 > innerHeight && top > box.offsetHeight + 8;
  box.style.left = `${scrollX + Math.max(8, Math.min(left + (width - box.offsetWidth) / 2, room))}px`;
  box.style.top = `${scrollY + (isAbove ? top - box.offsetHeight - 6 : bottom + 6)}px`;
}

const panel = make("div", { id: "panel", role: "dialog", ariaLabel: "Evidence", tabIndex: -1, hidden: true });
const tip = make("div", { id: "tip", role: "status", hidden: true });
document.body.append(panel, tip);
let opener = null;
let pointed = null;

function closePanel() {
  if (panel.contains(document.activeElement)) opener.focus({ preventScroll: true });
  panel.hidden = true;
}

function headingOf(link, entry) {
  const cell = link.closest("td");
  if (!cell) return entry.firstChild.textContent;
  const column = cell.closest("table").rows[0].cells[cell.cellIndex];
  return `${cell.parentNode.cells[0].textContent}: ${column.textContent}`;
}

function openPanel(link, anchor, focus) {
  const entry = target(link);
  const [first, ...values] = link.ariaLabel?.split("\n") ?? [];
  const exact = link.dataset.exact ?? entry.querySelector(".exact")?.textContent;
  const lines = first ? values : [exact ? `Exactly: ${exact}` : `As recorded: ${link.textContent}`];
  if (!lines.some((line) => line.startsWith("Rows: "))) {
    lines.push(`Rows: ${link.dataset.rows ?? entry.querySelector(".rows").textContent}`);
  }
  const source = target(entry.querySelector(".method")).cloneNode(true);
  source.removeAttribute("id");
  panel.replaceChildren(
    make("button", { ariaLabel: "Close", onclick: closePanel }, "×"),
    make("b", {}, first ?? headingOf(link, entry)),
    make("p", { className: "values" }, lines.join("\n")),
    source,
  );
  point(null);
  opener = focus;
  panel.hidden = false;
  place(panel, anchor);
  panel.focus({ preventScroll: true });
  panel.scrollIntoView({ block: "nearest" });
}

function point(mark) {
  pointed?.classList.remove("pointed");
  pointed = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("pointed");
  // The panel has every digit.
  const rounded = (digits) => Number(digits).toLocaleString("en", { maximumSignificantDigits: 7 });
  tip.textContent = mark.ariaLabel.replace("\nExactly:", "\nValue:").replace(/\d+\.\d{8,}(?![\de])/g, rounded);
  place(tip, mark);
}

function nearest(marks, { clientX: x, clientY: y }) {
  const distances = marks.map((mark) => {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    return Math.hypot(Math.max(left - x, x - right, 0), Math.max(top - y, y - bottom, 0));
  });
  return marks[distances.indexOf(Math.min(...distances))];
}

for (const drawing of all(".drawing")) {
  const marks = all("a", drawing);
  if (!marks.length) continue;
  for (const mark of marks) {
    // Otherwise the browser would show its own tooltip as well.
    mark.ariaLabel = mark.firstChild.textContent;
    mark.firstChild.remove();
  }
  let isFirstTouch = false;
  drawing.tabIndex = 0;
  drawing.onpointermove = (event) => event.pointerType === "mouse" && panel.hidden && point(nearest(marks, event));
  drawing.onpointerleave = (event) => event.pointerType === "mouse" && point(null);
  drawing.onpointerdown = (event) => {
    isFirstTouch = event.pointerType !== "mouse" && nearest(marks, event) !== pointed;
  };
  drawing.onfocus = () => drawing.matches(":focus-visible") && point(marks[0]);
  drawing.onblur = () => point(null);
  drawing.onclick = (event) => {
    event.preventDefault();
    // A screen reader's click has no position.
    const mark = event.detail ? nearest(marks, event) : (event.target.closest("a") ?? marks[0]);
    if (isFirstTouch) point(mark);
    else openPanel(mark, mark, drawing);
  };
  drawing.onkeydown = (event) => {
    const at = marks.indexOf(pointed);
    const next = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: marks.length - 1 };
    if (event.key === "Enter" && pointed) openPanel(pointed, pointed, drawing);
    else if (marks[next[event.key]]) point(marks[next[event.key]]);
    else return;
    event.preventDefault();
  };
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.fact");
  if (link) {
    event.preventDefault();
    openPanel(link, link, link);
  } else if (!event.target.closest("#panel, .drawing")) {
    panel.hidden = true;
    point(null);
  }
  const section = event.target.closest("nav a");
  if (section) target(section).querySelector(":scope > details")?.setAttribute("open", "");
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    closePanel();
    point(null);
  }
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey && !event.metaKey && event.target.matches("a.fact")) {
    const links = all("a.fact").filter((link) => !link.closest("details:not([open])"));
    links[links.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  }
});

// The panel is at the end of the page, so tabbing out of it returns to where the reader was.
panel.addEventListener("keydown", (event) => {
  const stops = all("button, summary, details[open] pre", panel);
  const edges = event.shiftKey ? [panel, stops[0]] : [stops.at(-1)];
  if (event.key === "Tab" && edges.includes(event.target)) closePanel();
});

addEventListener("beforeprint", () => all("#method > details").forEach((details) => (details.open = true)));
