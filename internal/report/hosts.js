// The hosts before and after: a tile for each, at the same place on both sides.

const fateLabels = { kept: "in use", opened: "brought into use", bought: "to buy", spare: "spare", freed: "freed", unused: "not used" };
const mostBars = 4;

function useText(shares) {
  return shares ? shares.flatMap((share, r) => (share < 0 ? [] : `${data.resources[r]} ${share}%`)).join(", ") : "off";
}

const fullest = (shares) => (shares ? Math.max(0, ...shares) : -1);

const cellsOf = (h, after) => (after ? hosts.cellsAfter : hosts.cellsBefore)[h] ?? [];
const divided = Object.keys(hosts.cellsAfter).length > 0;

// tileFor chooses the tiles: named ones for a few hosts, then upright bars, then one bar each.
// In a fleet with cells, the foot of a tile is a strip with a bar for each cell.
function tileFor(count) {
  const bars = Math.min(data.resources.length, mostBars);
  if (count <= 70) {
    const strip = divided ? 16 : 0;
    return { width: 69, height: 22 + 7 * Math.max(bars, 2) + strip, gap: 5, bars, strip, named: true };
  }
  if (count <= 700) {
    return divided ? { width: 17, height: 30, gap: 4, bars, strip: 12 } : { width: 17, height: 22, gap: 3, bars, strip: 0 };
  }
  return divided
    ? { width: 12, height: 16, gap: 3, bars: 1, strip: 8, fullestOnly: true }
    : { width: 6, height: 9, gap: 2, bars: 1, strip: 0, fullestOnly: true };
}

// drawCells gives each cell an upright bar for the use of its fullest resource.
function drawCells(picture, tile, cells, x, y) {
  const [side, below] = tile.named ? [5, 4] : [0, 0];
  const [across, height] = [(tile.width - 2 * side) / cells.length, tile.strip - below - 1];
  const width = across < 3 ? across : across - 1;
  cells.map(fullest).forEach((share, cell) => {
    const [left, foot, filled] = [x + side + across * cell, y + tile.height - below, (height * Math.min(share, 100)) / 100];
    picture.box("solid unused", left, foot - height, width, height);
    picture.box(share > 100 ? "solid over" : "solid cell", left, foot - filled, width, filled);
  });
}

function drawHost(picture, tile, h, after, x, y) {
  const shares = (after ? hosts.after : hosts.before)[h];
  const fate = hosts.fate[h];
  if (!after && fate === "bought") {
    return;
  }
  const marked = after ? fate !== "kept" : !shares;
  const className = after ? fate : "unused";
  picture.box(marked ? `outline ${className}` : "tile", x, y, tile.width, tile.height);
  if (tile.named) {
    const label = picture.text(x + 5, y + 14, hostLabel(h, 11), "start", shares ? "strong" : "");
    if (label.textContent.length > 8) {
      label.setAttribute("textLength", tile.width - 10);
      label.setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
    if (after && (fate === "freed" || fate === "spare")) {
      picture.text(x + 5, y + 29, fate, "start", `fate ${fate}`);
      return;
    }
  }
  drawCells(picture, tile, shares ? cellsOf(h, after) : [], x, y);
  const bars = shares && tile.fullestOnly ? [fullest(shares)] : (shares ?? []).slice(0, tile.bars);
  bars.forEach((share, r) => {
    const colour = share > 100 ? "solid over" : tile.fullestOnly && marked ? `solid ${className}` : `solid r${r}`;
    const filled = Math.min(share, 100) / 100;
    if (share < 0) {
      return;
    }
    if (tile.named) {
      picture.box("solid unused", x + 5, y + 20 + 7 * r, tile.width - 10, 5);
      picture.box(colour, x + 5, y + 20 + 7 * r, (tile.width - 10) * filled, 5);
    } else {
      const [width, height] = [tile.width / tile.bars, tile.height - tile.strip];
      picture.box(colour, x + width * r, y + height * (1 - filled), width, height * filled);
    }
  });
}

function drawSide(name, members, tile, after) {
  const width = data.compared ? 520 : 1040;
  const [across, down] = [tile.width + tile.gap, tile.height + tile.gap];
  const columns = Math.floor(width / across);
  const on = members.filter((h) => (after ? hosts.after : hosts.before)[h]).length;
  const caption = `${data.compared ? (after ? "after: " : "before: ") : ""}${counted(on, "host")}`;
  const picture = new Picture(width, Math.ceil(members.length / columns) * down, `${name}, ${caption}`);
  ["tile", ...Object.keys(fateLabels).map((fate) => `outline ${fate}`), "solid unused"].forEach((layer) => picture.box(layer, 0, 0, 0, 0));
  members.forEach((h, i) => drawHost(picture, tile, h, after, 1 + (i % columns) * across, 1 + Math.floor(i / columns) * down));
  picture.pointAt((x, y) => {
    const h = x < columns * across ? members[Math.floor(y / down) * columns + Math.floor(x / across)] : undefined;
    if (h !== undefined) {
      const cells = cellsOf(h, after).map((shares, cell) => `\ncell ${cell}: ${useText(shares)}`);
      return { title: `${hosts.name[h]}: ${useText((after ? hosts.after : hosts.before)[h])}${cells.join("")}`, open: () => showHost(h) };
    }
  });
  return element("div", "", element("p", "", element("b", "", name), " ", element("span", "muted", caption)), picture.finish());
}

function drawFleet() {
  const drawn = (h) => data.compared || hosts.fate[h] !== "unused";
  const all = range(hosts.name.length).filter(drawn);
  if (all.length === 0) {
    return;
  }
  const tile = tileFor(all.length);
  const order = Object.keys(fateLabels);
  const keys = tile.fullestOnly ? [["r0", "use of the fullest resource"]] : range(tile.bars).map((r) => [`r${r}`, data.resources[r]]);
  if (divided) {
    keys.push(["cell", "each cell's fullest resource"]);
  }
  const uses = (h) => [hosts.before[h], hosts.after[h], ...cellsOf(h, false), ...cellsOf(h, true)];
  if (all.some((h) => uses(h).some((shares) => fullest(shares) > 100))) {
    keys.push(["over", "over capacity"]);
  }
  const fates = order.slice(1).filter((fate) => all.some((h) => hosts.fate[h] === fate));
  byID("fleet").append(legend([...keys, ...fates.map((fate) => [`hollow ${fate}`, fateLabels[fate]])]));
  for (const group of data.groups) {
    const members = group.hosts.filter(drawn);
    const byUse = (a, b) => (tile.named ? 0 : fullest(hosts.after[b]) - fullest(hosts.after[a]));
    members.sort((a, b) => order.indexOf(hosts.fate[a]) - order.indexOf(hosts.fate[b]) || byUse(a, b));
    if (members.length > 0) {
      const sides = (data.compared ? [false, true] : [true]).map((after) => drawSide(group.name, members, tile, after));
      byID("fleet").append(element("div", "group", ...sides));
    }
  }
}

drawFleet();
