// The reports and exports that have been made here.

import { call } from "../web/api.js";
import { ask, button, card, h, redrawing, table } from "../web/dom.js";
import { badge, when } from "./format.js";

const KINDS = { report: "Report", tables: "CSV tables", parquet: "Parquet tables", xlsx: "Excel workbook", bids: "BIDS" };
const REFRESH_MS = 1000;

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

  function row({ id, made, running, ready, report, said, error }) {
    const state = running
      ? h(".row", h("span.spinner"), "Being made")
      : !ready ? badge("Failed", "bad") : error ? badge("Incomplete", "warn") : badge("Ready", "good");
    const actions = [
      ready && report && h("a.button.small.primary", { href: report, target: "_blank" }, "Open"),
      ready && h("a.button.small", { href: `download/${encodeURIComponent(id)}`, download: "" }, "Download"),
      !running && button("small.danger", "Delete", () => remove(id)),
    ];
    return h(
      "tr",
      h(
        "td.wrap",
        h("b", KINDS[id.split("_")[0]] ?? "Result"),
        h("small", ` ${id}`),
        said.map((line) => h("div", h("small", line))),
        error && h("div", h("span.bad", error)),
      ),
      h("td.clip", when(made)),
      h("td.clip", state),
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
    element: h(".stack", h("h1", "Results"), card(null, list)),
    // If the server has gone, the alarm says so.
    news: () => performance.now() - refreshedAt > REFRESH_MS && refresh().catch(() => {}),
  };
}
