const byId = (id) => document.getElementById(id);
const session = JSON.parse(byId("page-data").textContent);
const canvas = byId("canvas"), scrubber = byId("scrubber");
const CANVAS_PX = 1920;
const UNTIMED_STEP_MS = 300;
let page, chosen, playing = null;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function unpack(text, width) {
  const values = new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
  return Array.from({ length: values.length / width }, (_, i) => [...values.subarray(i * width, (i + 1) * width)]);
}

async function loadPicture(url) {
  if (!url) return null;
  const picture = Object.assign(new Image(), { src: url });
  await picture.decode();
  return picture;
}

function draw() {
  if (!page) return;
  const at = scrubber.valueAsNumber, end = Number(scrubber.max);
  const layers = Object.fromEntries(["heat", "path", "areas"].map((name) => [name, byId(`show-${name}`).checked]));
  drawPage(canvas, page, layers, at, at >= end, session.simulated);
  byId("time").value = page.end_ms === null
    ? `fixation ${Math.min(Math.floor(at) + 1, end)} of ${end}`
    : `${(at / 1000).toFixed(1)} / ${(end / 1000).toFixed(1)} s`;
}

function stop() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function play() {
  if (scrubber.valueAsNumber >= Number(scrubber.max)) scrubber.value = 0;
  byId("play").textContent = "Pause";
  let before_ms;
  playing = requestAnimationFrame(function step(now_ms) {
    const passed = (now_ms - (before_ms ?? now_ms)) * byId("speed").value;
    before_ms = now_ms;
    scrubber.valueAsNumber += page.end_ms === null ? passed / UNTIMED_STEP_MS : passed;
    draw();
    if (scrubber.valueAsNumber >= Number(scrubber.max)) stop();
    else playing = requestAnimationFrame(step);
  });
}

function describe() {
  byId("page-title").textContent = [page.name, page.about, page.status].filter(Boolean).join(" \u00b7 ");
  const weight = page.fixations.some((one) => one[1] > 0) ? "fixation time" : "fixations";
  byId("heat-key").textContent = `${weight}, up to the page's peak (\u03c3 ${page.sigma})`;
  const outcomes = Object.values(OUTCOMES).filter((one) => page.aois.some((area) => outcomeOf(area) === one));
  byId("area-key").replaceChildren(...outcomes.map(({ name, colour, dashed }) => {
    const swatch = element("i");
    swatch.style.border = `2px ${dashed ? "dashed" : "solid"} ${colour}`;
    return element("span", swatch, name);
  }));
  if (page.aois.some((area) => !isNaN(area[6]))) byId("area-key").append(element("span", "tags: probability of a target"));
  if (!page.picture) byId("area-key").append(element("span", "no picture of this page"));
  byId("page-details").replaceChildren(
    ...page.details.map(([name, value]) => element("div", element("dt", name), element("dd", value))));
  for (const name of ["labels", "responses"]) {
    const table = byId(`page-${name}`);
    table.hidden = !page[name].length;
    table.tBodies[0].replaceChildren(...page[name].map((row) => element("tr", ...row.map((cell) => element("td", cell)))));
  }
}

async function choose(index) {
  const stored = session.pages[chosen = index];
  buttons.forEach((button, other) => { button.ariaCurrent = other === index; });
  const [picture, heat] = await Promise.all([stored.picture, stored.heat].map(loadPicture));
  if (chosen !== index) return;
  stop();
  page = {
    ...stored, picture, heat,
    fixations: unpack(stored.fixations, 4), samples: unpack(stored.samples, 3), aois: unpack(stored.aois, 7),
  };
  [canvas.width, canvas.height] = page.size.map((side) => Math.ceil(side * CANVAS_PX / Math.max(...page.size)));
  scrubber.value = scrubber.max = Math.ceil(page.end_ms ?? page.fixations.length);
  describe();
  draw();
  canvas.dataset.page = page.name;
}

const buttons = session.pages.map((one, index) => {
  const remark = element("span", one.status.split(":")[0] || one.result);
  remark.title = one.status;
  remark.className = one.status ? "flag" : "faint";
  const button = element("button", element("b", one.name), remark, element("small", one.about));
  button.addEventListener("click", () => choose(index));
  button.addEventListener("keydown", (event) => {
    const next = buttons[index + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  });
  byId("page-list").append(button);
  return button;
});
byId("viewer").addEventListener("input", draw);
scrubber.addEventListener("input", stop);
byId("play").addEventListener("click", () => (playing === null ? play() : stop()));
byId("save").addEventListener("click", () => {
  Object.assign(element("a"), { href: canvas.toDataURL(), download: `${session.name} ${page.name}.png` }).click();
});
choose(Math.max(0, session.pages.findIndex((one) => !one.status)));
