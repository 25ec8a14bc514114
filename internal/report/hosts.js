// The hosts before and after: a tile for each, at the same place on both sides.

const fateLabels = { kept: "in use", opened: "brought into use", bought: "to buy", spare: "spare", freed: "freed", unused: "not used" };
const mostBars = 4;

function useText(shares) {
  return shares ? shares.flatMap((share, r) => (share < 0 ? [] : `${data.resources[r]} ${share}%`)).join(", ") : "off";
}

const fullest = (shares) => (shares ? Math.max(0, ...shares) : -1);

// tileFor chooses the tiles: named ones for a few hosts, then upright bars, then one bar each.
function tileFor(count) {
  const bars = Math.min(data.resources.length, mostBars);
  if (count <= 70) {
    return { width: 69, height: 22 + 7 * Math.max(bars, 2), gap: 5, bars, named: true };
  }
  return count <= 700 ? { width: 17, height: 22, gap: 3, bars } : { width: 6, height: 9, gap: 2, bars: 1, fullestOnly: true };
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
      const width = tile.width / tile.bars;
      picture.box(colour, x + width * r, y + tile.height * (1 - filled), width, tile.height * filled);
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
      return { title: `${hosts.name[h]}: ${useText((after ? hosts.after : hosts.before)[h])}`, open: () => showHost(h) };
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
  if (all.some((h) => fullest(hosts.before[h]) > 100 || fullest(hosts.after[h]) > 100)) {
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
