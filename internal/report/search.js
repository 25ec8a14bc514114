// The search: where a VM or host was, where it goes, and its steps.

const mostFound = 12;
const mostListed = 30;
let lowerNames;

const link = (text, open) => Object.assign(element("button", "", text), { type: "button", onclick: open });
const hostLink = (h) => link(hosts.name[h], () => showHost(h));
const vmLink = (vm) => link(vms.name[vm], () => showVM(vm));
const vmsWhere = (test) => range(vms.name.length).filter(test);

// listed returns a line with the first of the items, and a button that shows more of them.
function listed(heading, items, show, separator) {
  const line = element("div", "muted", items.length > 0 ? heading : "");
  const extend = (from, to) => {
    items.slice(from, to).forEach((item, i) => line.append(from + i > 0 ? separator : "", show(item)));
    if (items.length > to) {
      const more = link(`\u00a0and ${whole(items.length - to)} more`, () => {
        more.remove();
        extend(to, 4 * to);
      });
      line.append(more);
    }
  };
  extend(0, mostListed);
  return line;
}

const stepLines = (test) => listed("", range(steps?.start.length ?? 0).filter(test), (i) => element("div", "", stepText(i)), "");

function whereabouts(vm) {
  const [from, to] = [vms.from[vm], vms.to[vm]];
  if (to < 0) {
    return from < 0 ? ["Left out"] : ["Stopped on ", hostLink(from)];
  }
  const target = [hostLink(to), inCells(vms, vm, 1)];
  if (from < 0) {
    return ["Placed on ", ...target];
  }
  return stays(vm) ? ["Stays on ", ...target] : ["Moves from ", hostLink(from), inCells(vms, vm, 0), " to ", ...target];
}

const stays = (vm) => vms.from[vm] === vms.to[vm] && inCells(vms, vm, 0) === inCells(vms, vm, 1);
const change = (before, after) => (data.compared ? `Before: ${useText(before)}. After: ${useText(after)}.` : useText(after));

// cellLines gives the use of each of a host's cells, and the VMs that end in it.
function cellLines(h) {
  const guests = vmsWhere((vm) => vms.to[vm] === h);
  return cellsOf(h, true).map((shares, cell) => element("div", "",
    element("b", "", `Cell ${cell} `), change(cellsOf(h, false)[cell], shares),
    listed("Holds: ", guests.filter((vm) => vms.cells[vm]?.[1].includes(cell)), vmLink, ", ")));
}

function vmCard(vm) {
  return element("article", "",
    element("div", "", element("b", "", vms.name[vm]), " ", element("span", "muted", vms.texts[vms.size[vm]])),
    element("div", "", ...whereabouts(vm)),
    element("div", "doubt", vms.texts[vms.remark[vm]]),
    stepLines((i) => steps.vm[i] === vm));
}

function hostCard(h, full) {
  const fate = fateLabels[hosts.fate[h]] + (h in hosts.offer ? `: ${hosts.offer[h]}` : "");
  const use = change(hosts.before[h], hosts.after[h]);
  const card = element("article", "",
    element("div", "", element("b", "", full ? hosts.name[h] : hostLink(h)), " ", element("span", "muted", `host, ${fate}`)),
    element("div", "", use));
  if (full) {
    card.append(
      ...cellLines(h),
      listed("Stay: ", vmsWhere((vm) => vms.to[vm] === h && stays(vm)), vmLink, ", "),
      listed("Change cells: ", vmsWhere((vm) => vms.from[vm] === h && vms.to[vm] === h && !stays(vm)), vmLink, ", "),
      listed("Leave: ", vmsWhere((vm) => vms.from[vm] === h && vms.to[vm] !== h), vmLink, ", "),
      listed("Arrive: ", vmsWhere((vm) => vms.from[vm] !== h && vms.to[vm] === h), vmLink, ", "),
      stepLines((i) => steps.from[i] === h || steps.to[i] === h));
  }
  return card;
}

function show(...cards) {
  byID("found").replaceChildren(...cards);
  byID("found").hidden = cards.length === 0;
  byID("found").scrollTop = 0;
}

function showHost(h) {
  byID("search").value = hosts.name[h];
  show(hostCard(h, true));
}

function showVM(vm) {
  byID("search").value = vms.name[vm];
  show(vmCard(vm));
}

// search lists the names that equal the query, then those that contain it, in any letter case.
function search() {
  const query = byID("search").value.trim().toLowerCase();
  if (query === "") {
    show();
    return;
  }
  lowerNames ??= hosts.name.concat(vms.name).map((name) => name.toLowerCase());
  const [equal, partial] = [[], []];
  lowerNames.forEach((name, i) => name.includes(query) && (name === query ? equal : partial).push(i));
  const matches = equal.concat(partial);
  const full = (i) => matches.length === 1 || equal.includes(i);
  const cards = matches.slice(0, mostFound).map((i) => (i < hosts.name.length ? hostCard(i, full(i)) : vmCard(i - hosts.name.length)));
  if (matches.length === 0) {
    cards.push(element("p", "muted", "No VM or host has that in its name."));
  } else if (matches.length > mostFound) {
    cards.push(element("p", "muted", `And ${whole(matches.length - mostFound)} more. Type more of the name.`));
  }
  show(...cards);
}

byID("search").addEventListener("input", search);
byID("search").addEventListener("focus", search);
document.addEventListener("keydown", (event) => event.key === "Escape" && show());
document.addEventListener("mousedown", (event) => event.target.closest("header") || show());
