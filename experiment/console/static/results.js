// The reports, evaluations, analyses and exports that have been made here.

import { call } from "../web/api.js";
import { ask, askFor, button, card, field, h, redrawing, table } from "../web/dom.js";
import { badge, tick, when } from "./format.js";

const KINDS = {
  report: "Report", evaluation: "Evaluation", analysis: "Analysis", annotation: "Annotation",
  tables: "CSV tables", parquet: "Parquet tables", xlsx: "Excel workbook", bids: "BIDS",
};
const ENDINGS = { ready: ["Ready", "good"], incomplete: ["Incomplete", "warn"], failed: ["Failed", "bad"] };
const LABELS = ["target", "condition", "comprehension"];
const OPEN_LINES = 3;
const REFRESH_MS = 1000;

const labelField = (input) => [
  field("Label", input, "target: which images were sought. Or a column of the pages, such as condition."),
  h("datalist", { id: "labels" }, LABELS.map((label) => h("option", label))),
];

export async function resultsView() {
  const list = h("div");
  let refreshedAt;

  async function refresh() {
    refreshedAt = performance.now();
    draw(await call("results"));
  }

  async function remove(result) {
    const text = "The sessions are not touched, so it can be made again.";
    if (!(await ask(`Delete ${result}?`, text, [{ label: "Delete", kind: "danger" }]))) return;
    await call("delete-result", { result });
    await refresh();
  }

  async function make(kind, verb, about, label) {
    const { real, simulated } = await call("sessions");
    if (!(real + simulated)) throw new Error("There are no sessions yet.");
    const mix = tick("Include simulated sessions");
    const body = [h("p", about), label && labelField(label), real > 0 && simulated > 0 && mix];
    const start = () => call("make-result", { kind, label: label?.value, include_simulated: mix.control.checked });
    if (await askFor(`${verb} the study`, body, verb, start)) await refresh();
  }

  const evaluate = () =>
    make("evaluation", "Evaluate", "Compares how well models predict a label, on pages that they were not fitted on.", h("input", { value: LABELS[0], list: "labels" }));
  const analyse = () => make("analysis", "Analyse", "Tests how the features of gaze depend on the task and the stimuli.");

  function row({ id, title, made, state, running, ready, report, said, error }) {
    const actions = [
      ready && report && h("a.button.small.primary", { href: report, target: "_blank" }, "Open"),
      ready && h("a.button.small", { href: `download/${encodeURIComponent(id)}`, download: "" }, "Download"),
      !running && button("small.danger", "Delete", () => remove(id)),
    ];
    return h(
      "tr",
      h(
        "td.wrap",
        h("b", KINDS[id.split("_")[0]] ?? "Result", title && ` of “${title}”`),
        h("small", ` ${id}`),
        said.length > OPEN_LINES
          ? h("details", h("summary", h("small", "Summary")), h("pre.said", said.join("\n")))
          : said.map((line) => h("div", h("small", line))),
        error && h("div", h("span.bad", error)),
      ),
      h("td.clip", when(made)),
      h("td.clip", running ? [h("span.spinner"), " Being made"] : badge(...ENDINGS[state])),
      h("td", h(".row.end", actions)),
    );
  }

  const draw = redrawing(list, (results) =>
    results.length
      ? table(["Result", "Made", "State", ""], results.map(row))
      : h(".empty", "Nothing yet. Make a report or an export under ", h("a", { href: "#sessions" }, "Sessions"), "."),
  );
  await refresh();
  return {
    element: h(".stack", h(".row", h("h1.grow", "Results"), button("", "Evaluate", evaluate), button("", "Analyse", analyse)), card(null, list)),
    // If the server has gone, the alarm says so.
    news: () => performance.now() - refreshedAt > REFRESH_MS && refresh().catch(() => {}),
  };
}
