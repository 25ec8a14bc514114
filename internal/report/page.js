"use strict";

// What the other scripts share. Names reach the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const { hosts, vms, steps } = data;
const byID = (id) => document.getElementById(id);
const whole = (n) => n.toLocaleString("en-US");
const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const range = (length) => Array.from({ length }, (_, i) => i);

// shortened keeps both ends of a name, as the names in a fleet tend to differ at either.
function shortened(text, most) {
  const letters = [...text];
  const head = Math.floor((most - 1) / 2);
  return letters.length <= most ? text : [...letters.slice(0, head), "…", ...letters.slice(head + 1 - most)].join("");
}

// hostLabel is a host's name for a tight place. It leaves out a domain, and the start that all names share.
const bareNames = hosts.name.map((name) => name.replace(/(?<=.)(\.[a-z][\w-]*)+$/i, ""));
const sharedStart = bareNames.reduce((start, name) => {
  while (!name.startsWith(start)) {
    start = start.replace(/[^-._]*.$/s, "");
  }
  return start;
}, bareNames[0]?.replace(/[^-._]*$/, "") ?? "");

function hostLabel(h, most) {
  if (hosts.name[h].length <= most) {
    return hosts.name[h];
  }
  const name = bareNames[h];
  return shortened(name.length > most && sharedStart ? `…${name.slice(sharedStart.length)}` : name, most);
}

// inCells follows a host's name. Side 0 of a VM or step is where it comes from, and side 1 where it goes.
function inCells(table, row, side) {
  const cells = table.cells[row]?.[side] ?? [];
  return cells.length > 0 ? `[${cells.join(",")}]` : "";
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

function legend(keys) {
  const items = keys.map(([className, label]) => element("span", "", element("i", `key ${className}`), label));
  return element("p", "legend muted", ...items);
}

// Picture is an SVG that joins all boxes of one class into one path, so that tens of thousands of
// them cost a few elements, and still follow the theme and print sharply.
class Picture {
  constructor(width, height, label) {
    this.width = width;
    this.boxes = new Map();
    this.svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  }

  // Classes are painted in the order of their first box.
  box(className, x, y, width, height) {
    if (!this.boxes.has(className)) {
      this.boxes.set(className, { path: this.svg.appendChild(shape("path", { class: className })), outlines: [] });
    }
    const [left, top, w, h] = [x, y, width, height].map((n) => n.toFixed(1));
    this.boxes.get(className).outlines.push(`M${left} ${top}h${w}v${h}h-${w}z`);
  }

  line(x1, y1, x2, y2) {
    this.svg.append(shape("line", { class: "grid", x1, y1, x2, y2 }));
  }

  text(x, y, text, anchor = "start", className = "") {
    return this.svg.appendChild(shape("text", { x, y, "text-anchor": anchor, class: className }, text));
  }

  // pointAt gives the picture a tooltip and a click. find(x, y) returns {title, open}, or nothing.
  pointAt(find) {
    const title = this.svg.appendChild(shape("title", {}));
    const under = (event) => {
      const frame = this.svg.getBoundingClientRect();
      const scale = this.width / frame.width;
      return find((event.clientX - frame.left) * scale, (event.clientY - frame.top) * scale);
    };
    this.svg.addEventListener("mousemove", (event) => {
      title.textContent = under(event)?.title ?? "";
      this.svg.classList.toggle("clickable", title.textContent !== "");
    });
    this.svg.addEventListener("click", (event) => under(event)?.open());
  }

  finish() {
    this.boxes.forEach(({ path, outlines }) => path.setAttribute("d", outlines.join("")));
    return this.svg;
  }
}

// roundStep returns the least of 1, 2, 5, 10, 20 and so on that is at least the given step.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

byID("tools").hidden = false;
byID("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
});
