// Draws the gaze on the participant's screen, and where their eyes are.

import { h } from "../web/dom.js";
import { fixed } from "./format.js";

const GAZE = "#ff2d6f";
const GAZE_WIDTH_PX = 1280;
const NEAR_ENOUGH_MM = 70;
const GAUGE_MM = 200;

/** Gives `element` the screen's shape, and keeps it low enough to leave room below. */
export function shape(element, [width, height]) {
  element.style.aspectRatio = width / height;
  element.style.width = `min(100%, ${(55 * width) / height}vh)`;
  return element;
}

/** The style that puts an element over a box of the participant's screen. */
export function placed(box, screen) {
  const [left, top, width, height] = box.map((px, place) => `${(100 * px) / screen[place % 2]}%`);
  return { position: "absolute", left, top, width, height };
}

function disc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

export function liveScreen() {
  const picture = h("img", { alt: "The participant's screen" });
  const canvas = h("canvas", { width: GAZE_WIDTH_PX });
  const element = h(".screen", picture, canvas);
  const pen = canvas.getContext("2d");
  return {
    element,
    show: (address) => (address ? (picture.src = address) : picture.removeAttribute("src")),
    /** A null in the `trail` is a moment with no gaze. */
    draw(size, trail) {
      const scale = GAZE_WIDTH_PX / size[0];
      shape(element, size);
      canvas.height = Math.round(size[1] * scale); // which also clears it
      const points = trail.map((point) => point?.map((px) => px * scale));
      Object.assign(pen, { strokeStyle: GAZE, fillStyle: `${GAZE}44`, lineWidth: 4, lineCap: "round" });
      points.forEach((point, place) => {
        if (!point || !points[place - 1]) return;
        pen.globalAlpha = place / points.length;
        pen.beginPath();
        pen.moveTo(...points[place - 1]);
        pen.lineTo(...point);
        pen.stroke();
      });
      if (!points.at(-1)) return;
      pen.globalAlpha = 1;
      disc(pen, ...points.at(-1), 20);
      pen.fill();
      pen.stroke();
    },
  };
}

export function eyesPicture() {
  const [width, height, cameraWidth] = [732, 220, 380];
  const element = h("canvas.eyes", { width, height, role: "img" });
  const pen = element.getContext("2d");
  const theme = getComputedStyle(document.documentElement);
  const colour = (name) => theme.getPropertyValue(`--${name}`);

  function write(text, x, y, px, ink) {
    Object.assign(pen, { font: `${px}px system-ui, sans-serif`, fillStyle: colour(ink), textAlign: "center" });
    pen.fillText(text, x, y);
  }

  function drawEyes(signal) {
    const placed = Object.keys(signal?.places ?? {}).length > 0;
    const eyes = signal?.eyes ?? {};
    Object.assign(pen, { strokeStyle: colour("line"), lineWidth: 3 });
    pen.strokeRect(14, 14, cameraWidth - 28, height - 28);
    for (const [eye, usual] of [["left", 0.36], ["right", 0.64]]) {
      // Some trackers give only the gaze of both eyes together.
      const seen = eyes.left || eyes.right ? eyes[eye] : signal?.seen;
      const [x, y] = signal?.places[eye] ?? [usual, 0.45];
      if (placed && !signal.places[eye] && seen) continue;
      pen.fillStyle = colour(seen ? "good" : "bad");
      disc(pen, x * cameraWidth, y * height, 21);
      pen.fill();
      write(eye[0].toUpperCase(), x * cameraWidth, y * height + 8, 22, "page");
    }
    const caption = !signal?.seen ? "Eyes not found" : placed ? "In the camera's view" : "Found; no position given";
    write(caption, cameraWidth / 2, height - 28, 22, "faint");
    return caption;
  }

  function drawDistance(distance_mm, wanted_mm) {
    const [middle, half] = [(cameraWidth + width) / 2 - 7, 140];
    const off_mm = distance_mm && wanted_mm ? distance_mm - wanted_mm : 0;
    const near = Math.abs(off_mm) <= NEAR_ENOUGH_MM;
    const text = fixed(distance_mm && distance_mm / 10, 0, " cm");
    write("Distance", middle, 48, 23, "faint");
    write(text, middle, 104, 46, near ? "ink" : "warn");
    if (!distance_mm) write("Not measured", middle, height - 28, 22, "faint");
    if (!distance_mm || !wanted_mm) return text;
    const x = (mm) => middle + half * Math.max(-1, Math.min(1, mm / GAUGE_MM));
    for (const [ink, mm] of [["line", GAUGE_MM], ["good", NEAR_ENOUGH_MM]]) {
      pen.fillStyle = colour(ink);
      pen.fillRect(x(-mm), 136, x(mm) - x(-mm), 8);
    }
    pen.fillStyle = colour("ink");
    disc(pen, x(off_mm), 140, 11);
    pen.fill();
    const advice = near ? `Rig: ${fixed(wanted_mm / 10, 0, " cm")}` : off_mm > 0 ? "Move closer" : "Move back";
    write(advice, middle, height - 28, 22, near ? "faint" : "warn");
    return text;
  }

  return {
    element,
    draw(signal, wanted_mm) {
      pen.clearRect(0, 0, width, height);
      element.ariaLabel = `${drawEyes(signal)}. Distance: ${drawDistance(signal?.distance_mm, wanted_mm)}`;
    },
  };
}
