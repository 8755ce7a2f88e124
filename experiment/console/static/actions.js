// What can be done with a stored session, from any view.

import { call } from "../web/api.js";
import { ask, h } from "../web/dom.js";
import { chosen, option, tick } from "./format.js";

const FORMATS = [
  ["tables", "CSV tables", "Everything, with a data dictionary."],
  ["parquet", "Parquet tables", "The same, smaller and faster to load."],
  ["xlsx", "Excel workbook", "Summaries, without raw samples."],
  ["bids", "BIDS", "For sharing and archiving."],
];

export async function resume(session) {
  await call("resume", { session });
  location.hash = "#live";
}

/** Of one session, or of the study if there is none. */
export async function report(session, include_simulated = false) {
  await call("make-result", { kind: "report", session, include_simulated });
  location.hash = "#results";
}

export async function exportData(session, include_simulated = false) {
  const formats = h(".options", FORMATS.map((format, place) => option("format", ...format, !place)));
  const hide = tick("Pseudonymise the IDs, and drop notes and dates");
  const title = session ? "Export this session" : "Export the study";
  if (!(await ask(title, [formats, hide], [{ label: "Export" }]))) return;
  const pseudonymise = hide.control.checked;
  await call("make-result", { kind: chosen(formats), session, pseudonymise, include_simulated });
  location.hash = "#results";
}

export async function withdraw(participant) {
  const { removed, left, spellings, token } = await call("withdrawal", { participant });
  const body = [
    h("p", "These are deleted for good."),
    [...removed, ...left].map(group),
    spellings.map((name) => h("p", `“${name}” is spelled nearly the same, and stays.`)),
  ];
  if (!(await ask(`Withdraw “${participant}”?`, body, [{ label: "Delete for good", kind: "danger" }]))) return;
  const said = await call("withdraw", { participant, token });
  ask("Withdrawn", [said.map((line) => h("p", line)), left.map(group)], [], "Close");
}

const group = ({ title, paths }) => h("div", h("h3", title), h("ul", paths.map((path) => h("li", path))));
