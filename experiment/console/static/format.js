// Numbers, dates and names as the operator reads them. What is missing is a dash, never zero.

import { h } from "../web/dom.js";

export const fixed = (value, digits, unit = "") => (value == null ? "–" : value.toFixed(digits) + unit);
export const percent = (share) => fixed(share == null ? null : share * 100, 0, "%");
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
export const when = (iso) => DAY.format(new Date(iso));
export const clock = (iso) => CLOCK.format(new Date(iso));

export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);
export const notice = (text, tone = "") => text && h(`.notice.${tone}`, text);
export const preparing = () => [h("span.spinner"), " Preparing the pages, the tracker and the window…"];
export const figure = (label, value, tone = "") => h(".figure", h("small", label), h(`b.${tone}`, value));
export const lossTone = (loss) => (loss > 0.4 ? "bad" : loss > 0.2 ? "warn" : "");
export const tick = (label, checked = false) =>
  h("label.tick", h("input", { type: "checkbox", checked }), label);
export const option = (name, value, title, about, checked) =>
  h(
    "label.option",
    h("input", { type: "radio", name, value, checked }),
    h(".grow.wrap", h("b", title), h("small", about)),
  );
export const chosen = (within) => within.querySelector("input[type=radio]:checked")?.value;
