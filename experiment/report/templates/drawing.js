// Draws in the page's own pixels. `unit` is a thousandth of its width.

const OUTCOMES = {
  "1 1": { name: "target, found", colour: "#009e73", mark: "\u2713" },
  "1 0": { name: "target, missed", colour: "#0072b2", mark: "missed", dashed: true },
  "0 1": { name: "false alarm", colour: "#d55e00", mark: "\u2717" },
  "1 NaN": { name: "target", colour: "#009e73", mark: "target" },
  "NaN 1": { name: "labelled a target", colour: "#8e44ad", mark: "labelled" },
};
const PATH = "#1c2f6b";
const MOST_NUMBERED = 80;
const TRAIL_MS = 400;
const outcomeOf = (area) => OUTCOMES[`${area[4]} ${area[5]}`];

function drawStandIn(pen, page, unit) {
  pen.fillStyle = "#fafbfc";
  pen.fillRect(0, 0, ...page.size);
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  if (!page.words) {
    pen.fillStyle = "#e3e7ed";
    for (const [x, y, w, h] of page.aois) pen.fillRect(x + unit, y + unit, w - 2 * unit, h - 2 * unit);
    return;
  }
  pen.font = "100px sans-serif";
  const fits = page.aois.map(([, , w, h], i) => Math.min(h, 95 * w / pen.measureText(page.words[i]).width));
  pen.font = `${fits.sort((a, b) => a - b)[fits.length >> 2]}px sans-serif`;
  pen.fillStyle = "#182230";
  page.aois.forEach(([x, y, w, h], i) => pen.fillText(page.words[i], x + w / 2, y + h / 2, w));
}

function drawTag(pen, text, x, y, colour, unit) {
  pen.font = `600 ${13 * unit}px sans-serif`;
  pen.textAlign = "left";
  pen.textBaseline = "middle";
  pen.fillStyle = colour;
  pen.fillRect(x, y, pen.measureText(text).width + 10 * unit, 19 * unit);
  pen.fillStyle = "#fff";
  pen.fillText(text, x + 5 * unit, y + 10 * unit);
}

function drawAreas(pen, page, unit) {
  for (const area of page.aois) {
    const [x, y, w, h, , , probability] = area, outcome = outcomeOf(area);
    if (page.words && !outcome) continue;
    pen.strokeStyle = outcome?.colour ?? "#5a677830";
    pen.lineWidth = (outcome ? 3.5 : 1) * unit;
    pen.setLineDash(outcome?.dashed ? [8 * unit, 5 * unit] : []);
    pen.strokeRect(x, y, w, h);
    const tag = [outcome?.mark, isNaN(probability) ? "" : probability.toFixed(2)].join(" ").trim();
    if (tag) drawTag(pen, tag, x, y, outcome?.colour ?? "#5a6778b0", unit);
  }
  pen.setLineDash([]);
}

function drawLine(pen, points, colour, width) {
  pen.beginPath();
  let joined = false;
  for (const [x, y] of points) {
    if (!isNaN(x + y)) pen[joined ? "lineTo" : "moveTo"](x, y);
    joined = !isNaN(x + y);
  }
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.stroke();
}

function drawDisc(pen, x, y, radius, fill, edge, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: width });
  pen.fill();
  pen.stroke();
}

function drawPath(pen, page, fixations, unit) {
  const numbered = page.fixations.length <= MOST_NUMBERED && !page.words;
  drawLine(pen, fixations.map((one) => one.slice(2)), PATH + (numbered ? "a0" : "50"), 1.3 * unit);
  Object.assign(pen, { font: `600 ${10 * unit}px sans-serif`, textAlign: "center", textBaseline: "middle" });
  fixations.forEach(([, duration_ms, x, y], index) => {
    const radius = Math.sqrt(Math.min(duration_ms || 250, 3000)) * (numbered ? 0.6 : 0.3) * unit;
    drawDisc(pen, x, y, radius, PATH + (numbered ? "b0" : "60"), "#ffffffb0", 0.8 * unit);
    pen.fillStyle = "#fff";
    if (numbered) pen.fillText(index + 1, x, y);
  });
}

// Where the eyes are at `at`, or undefined if that is unknown.
function drawGaze(pen, page, fixations, at, unit) {
  let point;
  if (page.samples.length) {
    const trail = page.samples.filter(([t_ms]) => t_ms <= at && t_ms > at - TRAIL_MS);
    drawLine(pen, trail.map((one) => one.slice(1)), "#e0187a", 2 * unit);
    const last = trail.at(-1);
    if (last && at - last[0] < 100 + page.step_ms && !isNaN(last[1] + last[2])) point = last.slice(1);
    else drawTag(pen, "no gaze", 8 * unit, 8 * unit, "#c4262e", unit);
  } else {
    const last = fixations.at(-1);
    if (last && (page.end_ms === null || at <= last[0] + last[1])) point = last.slice(2);
  }
  if (point) drawDisc(pen, ...point, 15 * unit, "#e0187a30", "#e0187a", 3 * unit);
  return point;
}

function drawPage(canvas, page, layers, at, ended, simulated) {
  const pen = canvas.getContext("2d"), unit = page.size[0] / 1000;
  pen.setTransform(canvas.width / page.size[0], 0, 0, canvas.height / page.size[1], 0, 0);
  pen.imageSmoothingQuality = "high";
  if (page.picture) pen.drawImage(page.picture, 0, 0, ...page.size);
  else drawStandIn(pen, page, unit);
  // The heat is of the whole page, so it would run ahead of a replay.
  if (layers.heat && ended) pen.drawImage(page.heat, 0, 0, ...page.size);
  const soFar = page.fixations.filter(([onset_ms], i) => ended || (page.end_ms === null ? i : onset_ms) <= at);
  if (layers.path) drawPath(pen, page, soFar, unit);
  if (layers.areas) drawAreas(pen, page, unit);
  if (layers.areas && ended) for (const [x, y] of page.clicks) drawTag(pen, "\u2196 click", x, y, "#182230", unit);
  canvas.dataset.gaze = (!ended && drawGaze(pen, page, soFar, at, unit)) || "";
  if (simulated) drawTag(pen, "simulated", 8 * unit, page.size[1] - 27 * unit, "#946200", unit);
}
