// The plan as a Gantt chart. A short plan has a named row for each step. A long one has its critical
// path in one lane, above thin rows that each span several steps.

const mostNamedSteps = 60;
const mostThinRows = 100;
const critical = new Set(steps?.critical);

function clock(seconds) {
  const total = Math.round(seconds);
  const parts = [[Math.floor(total / 3600), "h"], [Math.floor(total / 60) % 60, "m"], [total % 60, "s"]];
  return parts.filter(([n]) => n > 0).map(([n, unit]) => n + unit).join(" ") || "0s";
}

const stepAction = (i) => steps.actions[steps.action[i]].replace("_", " ");
const stepSubject = (i) => (steps.vm[i] < 0 ? hosts.name[steps.from[i]] : vms.name[steps.vm[i]]);
const stepClass = (i) => (critical.has(i) ? "critical" : steps.to[i] < 0 ? "other" : "move");

function stepPlace(i, name = (h) => hosts.name[h]) {
  if (steps.vm[i] < 0) {
    return "";
  }
  const from = name(steps.from[i]) + inCells(steps, i, 0);
  return steps.to[i] < 0 ? `on ${from}` : `${from} → ${name(steps.to[i])}${inCells(steps, i, 1)}`;
}

function stepText(i) {
  const when = `at ${clock(steps.start[i])}, takes ${clock(steps.end[i] - steps.start[i])}${critical.has(i) ? ", critical" : ""}`;
  return `Step ${i + 1}: ${stepAction(i)} ${stepSubject(i)} ${stepPlace(i)} (${when})`;
}

function drawGantt() {
  const count = steps.start.length;
  const named = count <= mostNamedSteps;
  const perRow = Math.ceil(count / mostThinRows);
  const rows = Math.ceil(count / perRow);
  const [width, left, top, down] = named ? [1040, 400, 24, 18] : [1040, 90, 54, 3];
  const bottom = top + rows * down + 4;
  const length = Math.max(1, steps.end.reduce((a, b) => Math.max(a, b)));
  const x = (seconds) => left + ((width - left - 24) * seconds) / length;
  const picture = new Picture(width, bottom, "The steps of the plan over time");
  const bar = (className, start, end, y, height) => picture.box(`solid ${className}`, x(start), y, Math.max(x(end) - x(start), 2), height);

  const least = length / 9;
  const tick = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].find((s) => s >= least) ?? 3600 * roundStep(least / 3600);
  for (let at = 0; at <= length; at += tick) {
    picture.line(x(at), 18, x(at), bottom);
    picture.text(x(at), 12, clock(at), "middle");
  }
  for (let row = 0; row < rows; row++) {
    const i = row * perRow;
    const y = top + row * down;
    const end = steps.end.slice(i, i + perRow).reduce((a, b) => Math.max(a, b));
    bar(perRow > 1 ? "move" : stepClass(i), steps.start[i], end, y + (named ? 3 : 0), named ? 12 : 2.4);
    if (named) {
      picture.text(0, y + 13, stepAction(i));
      picture.text(66, y + 13, steps.vm[i] < 0 ? hostLabel(steps.from[i], 24) : shortened(stepSubject(i), 24), "start", "strong");
      picture.text(224, y + 13, stepPlace(i, (h) => hostLabel(h, 11)));
    } else if (row % 20 === 0) {
      picture.text(0, y + 8, `step ${whole(i + 1)}`);
    }
  }
  if (!named) {
    picture.text(0, 38, "critical path", "start", "strong");
    steps.critical.forEach((i) => bar("critical", steps.start[i], steps.end[i] - length / 900, 27, 15));
  }
  picture.pointAt((at, y) => {
    const inLane = (c) => !named && x(steps.start[c]) <= at && at <= x(steps.end[c]);
    const i = y >= top ? Math.floor((y - top) / down) * perRow : steps.critical.find(inLane);
    if (i < count) {
      return { title: stepText(i), open: () => (steps.vm[i] < 0 ? showHost(steps.from[i]) : showVM(steps.vm[i])) };
    }
  });
  const keys = perRow > 1 ? [["move", `each row spans ${whole(perRow)} steps`]] : [["move", "move"], ["other", "other step"]];
  byID("gantt").append(legend([["critical", "critical path, which sets the plan's length"], ...keys]), picture.finish());
}

if (steps) {
  drawGantt();
}
