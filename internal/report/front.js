// The front as a chart. Its line is a staircase, as nothing is known between two answers.

// axis maps values to the pixels from start to end, and lists round values to mark.
function axis(values, start, end) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const step = roundStep(Math.max((high - low || Math.abs(high) || 1) / 5, values.every(Number.isInteger) ? 1 : 0));
  const first = Math.floor(low / step);
  const spans = Math.max(1, Math.ceil(high / step) - first);
  return {
    marks: range(spans + 1).map((i) => (first + i) * step),
    at: (value) => start + ((end - start) * (value / step - first)) / spans,
  };
}

function drawFront({ x: xName, y: yName, points }) {
  const [left, right, top, bottom] = [56, 500, 34, 220];
  const picture = new Picture(520, 260, `${yName} against ${xName}`);
  const x = axis(points.map((point) => point.x), left, right);
  const y = axis(points.map((point) => point.y), bottom, top);
  for (const mark of y.marks) {
    picture.line(left, y.at(mark), right, y.at(mark));
    picture.text(left - 10, y.at(mark) + 4, whole(mark), "end");
  }
  x.marks.forEach((mark) => picture.text(x.at(mark), bottom + 18, whole(mark), "middle"));
  picture.text(left - 10, 16, yName, "end", "strong");
  picture.text((left + right) / 2, bottom + 36, xName, "middle", "strong");

  // With a third goal, some points are worse in both of these two. The line passes them by.
  const corners = points.filter((point, i) => points.slice(0, i).every((earlier) => point.y < earlier.y));
  const stairs = corners.map((point, i) => `${i === 0 ? `M${x.at(point.x)} ` : `H${x.at(point.x)}V`}${y.at(point.y)}`);
  picture.svg.append(shape("path", { class: "curve", d: stairs.join("") }));
  for (const point of points) {
    const [cx, cy] = [x.at(point.x), y.at(point.y)];
    const title = shape("title", {}, `Answer ${point.number}: ${yName} ${whole(point.y)}, ${xName} ${whole(point.x)}`);
    picture.svg.append(shape("circle", { cx, cy, r: point.chosen ? 6 : 4, class: point.chosen ? "solid freed" : "solid move" }, title));
    if (point.chosen) {
      const first = cx < left + 50;
      picture.text(cx + (first ? 8 : -9), cy + (first ? -9 : 9), "chosen", first ? "start" : "end", "fate freed");
    }
  }
  byID("front-chart").append(picture.finish());
}

if (data.front) {
  drawFront(data.front);
}
