// What can be done with a stored session, from any view.

import { call, newestOnly } from "../web/api.js";
import { ask, askFor, fill, h, toast } from "../web/dom.js";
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

/** Of whoever this session is. One that is damaged may not say, so its folder is named too. */
export async function withdraw({ id, participant, state }) {
  const folder = id.split("/").at(-1);
  const who = participant ?? folder;
  const find = newestOnly("withdrawal");
  const [found, twins] = [h(".stack"), h(".stack")];
  let shown, said;

  async function look() {
    const ticked = [...twins.querySelectorAll(":checked")].map((box) => box.value);
    const asked = { participant: who, also: state === "damaged" ? [folder, ...ticked] : ticked };
    const summary = await find(asked);
    shown = { asked, ...summary };
    fill(found, summary.removed.map(group), summary.left.map(group));
  }

  function twin(name) {
    const box = tick(`“${name}” is the same person`);
    Object.assign(box.control, { value: name, onchange: () => look().catch((error) => toast(error.message, "bad")) });
    return box;
  }

  async function carryOut() {
    try {
      said = await call("withdraw", { ...shown.asked, token: shown.token });
    } catch (error) {
      await look(); // since what there is to delete may have changed
      throw error;
    }
  }

  await look();
  fill(twins, shown.spellings.map(twin));
  const body = [h("p", "This cannot be undone."), twins, found];
  if (!(await askFor(`Withdraw “${who}”?`, body, "Delete for good", carryOut, { classes: "danger" }))) return;
  ask("Withdrawn", [said.map((line) => h("p", line)), shown.left.map(group)], [], "Close");
}

const group = ({ title, paths }) => h("div", h("h3", title), h("ul", paths.map((path) => h("li", path))));
