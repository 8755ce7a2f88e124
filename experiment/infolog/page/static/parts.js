// Small pieces that the results and the viewer share.

import { h } from "../web/dom.js";

const TONES = { high: "good", medium: "info", low: "warn" };
const DAY = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", year: "numeric" });

export const dayOf = (moment) => DAY.format(new Date(`${moment.slice(0, 10)}T12:00`)).replace(",", "");
export const clockOf = (moment) => moment.slice(11, 19);
export const whenOf = (item) => (item.taken ? `${dayOf(item.taken)}, ${clockOf(item.taken)}` : item.name);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const levelOf = (item) => item.level && h(`span.badge.${TONES[item.level] ?? ""}`, { title: "Comprehension" }, item.level);

/** Being lazy, it is fetched only while heat maps are shown. */
export const heat = (item) => item.has_gaze && h("img.heat", { loading: "lazy", alt: "", src: `heat/${item.key}` });

export const thumb = (item, onclick, label) =>
  h(
    "button.thumb",
    { onclick, "aria-label": `Open ${item.name}` },
    h("img", { loading: "lazy", alt: "", src: `thumbnail/${item.key}` }),
    heat(item),
    label && h("span.badge.label", label),
    item.simulated && h("span.badge.warn", "simulated gaze"),
  );

export const tick = (label, checked, change) =>
  h("label.tick", h("input", { type: "checkbox", checked, onchange: (event) => change(event.target.checked) }), label);

export function heatSwitch() {
  const element = tick("Heat map", document.body.classList.contains("heated"), (on) => {
    document.body.classList.toggle("heated", on);
    for (const input of document.querySelectorAll(".heat-switch input")) input.checked = on;
  });
  element.classList.add("heat-switch");
  return element;
}
