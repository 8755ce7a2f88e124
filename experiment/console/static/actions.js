// What can be done with a stored session, from any view.

import { call } from "../web/api.js";
import { ask, h, toast } from "../web/dom.js";
import { chosen, count, option, tick } from "./format.js";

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
  const found = await call("withdrawal", { participant });
  const results = tick("Delete these results too", true);
  const body = [
    h("p", "Their sessions are deleted for good. Backups and copies elsewhere remain."),
    list("Sessions", found.sessions),
    remaining(found),
    found.results.length > 0 && [list("Results that may hold their data", found.results), results],
  ];
  const label = `Delete ${count(found.sessions.length, "session")}`;
  if (!(await ask(`Withdraw “${participant}”?`, body, [{ label, kind: "danger" }]))) return;
  const done = await call("withdraw", {
    participant,
    sessions: found.sessions,
    results: results.control.checked ? found.results : [],
  });
  toast(`Deleted ${count(done.sessions.length, "session")}.`);
  // Nothing can tell afterwards which models these were.
  if (done.models.length || done.unreadable.length || done.foreign.length) ask("Left for you to do", remaining(done), [], "Close");
}

const list = (title, paths) =>
  paths.length > 0 && h("div", h("h3", title), h("ul", paths.map((path) => h("li", path))));

const remaining = ({ models, unreadable, foreign }) => [
  list("Models that were trained on them; train these again", models) ||
    h("p.faint", "No model in the study's folder or the data folder was trained on them."),
  list("Damaged sessions that may be theirs; look at these", unreadable),
  list("Other files among the results, which stay; look at these", foreign),
];
