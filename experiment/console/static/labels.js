// Each page's labels beside the truth, and the scores so far.

import { call } from "../web/api.js";
import { button, fill, h, redrawing, table } from "../web/dom.js";
import { badge, count, fixed, percent, words } from "./format.js";
import { placed, shape } from "./gaze.js";

/** The newest first. A row is only redrawn when its page has changed. */
export function pageTable(open) {
  const list = table(["Page", "Trial", "Labels", ""], []);
  const none = h(".empty", "Each page's labels appear here as it ends.");
  const models = h("div");
  const rows = new Map();
  let session;
  return {
    element: h(".stack", models, h(".pages.scroll", list, none)),
    update({ id, pages }) {
      if (id !== session) {
        rows.clear();
        fill(list.tBodies[0]);
      }
      session = id;
      none.hidden = pages.length > 0;
      fill(models, modelsNote(pages));
      for (const page of pages) {
        if (!rows.has(page.name)) {
          rows.set(page.name, redrawing(list.tBodies[0].insertRow(0), (data) => cells(id, data, open)));
        }
        rows.get(page.name)(page);
      }
    },
  };
}

function cells(session, page, open) {
  const flag = () => call("flag", { session, page: page.name, wrong_task: !page.flagged });
  const marks = [
    page.showing && badge("On screen", "info"),
    page.gap && badge("Gap in gaze", "warn"),
  ];
  return [
    h("td", button("link", page.name, () => open(page))),
    h("td.clip", page.title),
    h("td", h(".row", imageSummary(page.images), page.labels.map(pageLabel), marks), verdict(page)),
    h("td", h(".row.end", button("small", page.flagged ? "Unflag" : "Flag wrong task", flag))),
  ];
}

const verdict = ({ usable, unusable_because }) =>
  !usable && h(".verdict", badge("Unusable", "bad"), h("small", ` ${unusable_because.join("; ")}`));

/** What the labels of these pages rest on. It goes wherever they are shown. */
export function modelsNote(pages) {
  const given = pages.flatMap(({ images, labels }) => [...images.slice(0, 1).map((image) => ({ ...image, label: "target" })), ...labels]);
  const byModel = [...Map.groupBy(given, ({ model }) => model)];
  return byModel.map(([model, own]) => h("div", h("small.models.wrap", `${[...new Set(own.map(({ label }) => words(label)))].join(", ")}: ${model}`)));
}

function imageSummary(images) {
  if (!images.length) return null;
  const guesses = images.filter((image) => image.prediction);
  if (images.every((image) => image.target == null)) return `${guesses.length} of ${images.length} labelled target`;
  const hits = guesses.filter((image) => image.target).length;
  const targets = images.filter((image) => image.target).length;
  return h("span", `${hits} of ${count(targets, "target")} found, ${count(guesses.length - hits, "false alarm")}`);
}

function pageLabel({ label, prediction, probability, probabilities, truth }) {
  const text = (value) => (probabilities ? String(value) : fixed(Number(value), 1));
  const tone = !probabilities || truth == null ? "" : text(truth) === text(prediction) ? "good" : "bad";
  const details = [probabilities && percent(probability), truth != null && `truth: ${text(truth)}`].filter(Boolean);
  return h("span", `${words(label)} `, h(`b.${tone}`, text(prediction)), details.length > 0 && h("small", ` (${details.join(", ")})`));
}

export function labelledPage({ id, screen }, page) {
  const boxes = page.images.map(({ box, target, prediction, probability }) => {
    const tone = target == null ? "info" : !prediction ? "warn" : target ? "good" : "bad";
    const kind = prediction || target ? `guess.${tone}` : "";
    return h(`.box.${kind}`, { style: placed(box, screen) }, h("small", percent(probability)));
  });
  const src = `picture?${new URLSearchParams({ session: id, page: page.name })}`;
  const legend = [badge("Target found", "good"), badge("Target missed", "warn"), badge("False alarm", "bad")];
  return h(
    ".stack",
    shape(h(".screen", h("img", { src, alt: `Page ${page.name}` }), boxes), screen),
    h(".row", h("span.grow.faint", `${page.name}: ${page.title}`), boxes.length ? legend : page.labels.map(pageLabel)),
    h("div", verdict(page), modelsNote([page])),
  );
}

export function scoreTables({ images, classes, numbers, left_out }) {
  const part = (headings, scores, keys) =>
    Object.keys(scores).length > 0 &&
    table(
      ["", ...headings],
      Object.entries(scores).map(([name, row]) =>
        h("tr", h("td", h("small", words(name))), keys.map((key) => h("td", fixed(row[key], 2)))),
      ),
    );
  const tables = [
    part(["Precision", "Recall", "F1", "Trivial"], images, ["precision", "recall", "f1", "trivial_f1"]),
    part(["Balanced accuracy", "Chance"], classes, ["balanced_accuracy", "chance"]),
    part(["Spearman", "Error", "Trivial"], numbers, ["spearman", "mean_error", "trivial_mean_error"]),
  ];
  return [
    tables.some(Boolean) ? tables : h("p.faint", "Scores appear once enough usable pages have ended."),
    left_out && h("small", h("span.warn", left_out)),
  ];
}
