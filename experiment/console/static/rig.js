// The rig file, which trackers answer, and the check-up.

import { call } from "../web/api.js";
import { button, card, field, fill, h, toast } from "../web/dom.js";
import { badge, notice } from "./format.js";

const VERDICTS = { ok: ["OK", "good"], note: ["Note", "warn"], FIX: ["Fix", "bad"] };
const ADDRESSES = "gazepoint://HOST:PORT, facelab://HOST:PORT, eyelink://HOST, lsl://NAME, pygaze://TYPE, mouse or sim.";

export async function rigView() {
  const rig = await call("rig");
  const inputs = {};
  const problem = h("div", notice(rig.problem, "bad"));
  const [found, findings] = [h(".stack"), h(".stack")];

  function entry(key, label, placeholder, hint) {
    inputs[key] = h("input", { value: rig.values[key] ?? "", placeholder, spellcheck: false });
    return field(label, inputs[key], hint);
  }

  async function save() {
    const values = Object.entries(inputs).map(([key, input]) => [key, meant(key, input.value.trim())]);
    try {
      await call("save-rig", { values: Object.fromEntries(values) });
      fill(problem);
      toast("The rig is saved.");
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    }
  }

  function tracker({ address, answers, text }) {
    const use = () => ((inputs.tracker.value = address), save());
    const state = answers ? badge("Answers", "good") : badge("No answer", answers === false ? "bad" : "");
    return finding(state, address, text, answers && button("small", "Use", use));
  }

  const listing = (element, name, values, row, none) => async () => {
    fill(element, h(".row.faint", h("span.spinner"), "Trying…"));
    try {
      const rows = await call(name, values());
      fill(element, rows.length ? rows.map(row) : h("p.faint", none));
    } catch (error) {
      fill(element, notice(error.message, "bad"));
    }
  };
  const probe = listing(found, "probe", () => ({ typed: inputs.tracker.value }), tracker);
  const streams = listing(found, "streams", () => ({}), tracker, "No LSL stream was found.");
  const doctor = listing(findings, "doctor", () => ({}), ({ verdict, subject, text }) =>
    finding(badge(...VERDICTS[verdict]), subject, text),
  );

  const settings = card(
    "Settings",
    entry("tracker", "Tracker", "Gazepoint Control on this computer", ADDRESSES),
    h(".fields", entry("screen_number", "Participant's screen", "1"), entry("width_px", "Width (px)", "As found"), entry("height_px", "Height (px)", "As found")),
    h(".fields", entry("width_mm", "Picture width (mm)"), entry("height_mm", "Picture height (mm)"), entry("distance_mm", "Eye distance (mm)")),
    h("small", "Measure the lit picture, and from the eyes to its middle. Degrees are computed from these."),
    h(".fields", entry("publish", "ZeroMQ port", "Off"), entry("lsl_markers", "LSL marker stream", "Off")),
    problem,
    h(".row", h("small.grow.wrap", rig.file), button("primary", "Save", save)),
  );
  const trackers = card(
    "Trackers",
    h("p.faint", "Tries the typed address, the saved one, and Gazepoint Control on this computer."),
    h(".row", button("", "See which answer", probe), button("", "Search the network for LSL", streams)),
    found,
  );
  const checkUp = card(
    "Check-up",
    h("p.faint", "Tries the saved rig's screen and tracker, and the disk. A window opens for a moment."),
    h(".row", button("", "Run the check-up", doctor)),
    findings,
  );
  return { element: h(".stack", h("h1", "Rig"), h(".columns", settings, h(".stack", trackers, checkUp))) };
}

const finding = (state, title, text, action) =>
  h(".row", h(".grow.wrap", h("b", title), h("div.faint", text)), state, action);

/** A decimal comma counts as a point. What is not a number goes as text, for the server to name. */
function meant(key, text) {
  if (!text) return null;
  const isNumber = !["tracker", "lsl_markers"].includes(key) && /^\d+([.,]\d{1,2})?$/.test(text);
  return isNumber ? Number(text.replace(",", ".")) : text;
}
