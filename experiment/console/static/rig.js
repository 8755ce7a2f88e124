// The rig file, which trackers answer, and the check-up.

import { call } from "../web/api.js";
import { askFor, button, card, field, fill, form, h, toast } from "../web/dom.js";
import { badge, notice } from "./format.js";

const VERDICTS = { ok: ["OK", "good"], note: ["Note", "warn"], FIX: ["Fix", "bad"] };
const ADDRESSES = "gazepoint://HOST:PORT, tobii://, eyelink://HOST, facelab://HOST:PORT, lsl://NAME, pygaze://TYPE, mouse or sim.";
const MEASURING = "Measure the lit picture, and from the eyes to its middle. Degrees are computed from these. A unit may be typed, as in 65 cm.";
const FIELDS = {
  tracker: { label: "Tracker", placeholder: "Gazepoint Control on this computer", hint: ADDRESSES, isText: true },
  screen_number: { label: "Participant's screen", placeholder: "1" },
  width_px: { label: "Width (px)", placeholder: "As found" },
  height_px: { label: "Height (px)", placeholder: "As found" },
  width_mm: { label: "Picture width (mm)" },
  height_mm: { label: "Picture height (mm)" },
  distance_mm: { label: "Eye distance (mm)" },
  publish: { label: "ZeroMQ port", hint: "Leave it empty to publish nothing." },
  lsl_markers: { label: "LSL marker stream", hint: "Leave it empty to send no markers.", isText: true },
  backup: { label: "Backup folder", hint: "A folder that exists, on another drive. Each finished session is copied there, and verified.", isText: true },
};

/** Fields for the rig's keys, which start with these `values`. */
function rigFields(values) {
  const inputs = {};
  function entry(name) {
    const { label = name, placeholder, hint } = FIELDS[name] ?? {};
    inputs[name] = h("input", { name, value: values[name] ?? "", placeholder, spellcheck: false });
    return field(label, inputs[name], hint);
  }
  const save = (names) =>
    call("save-rig", { values: Object.fromEntries(names.map((name) => [name, meant(name, inputs[name].value.trim())])) });
  return { inputs, entry, save };
}

/** Asks for the lengths that the rig lacks, and saves them. `found` holds what the system says of each. */
export function askForLengths(found) {
  const { inputs, entry, save } = rigFields(found);
  const names = Object.keys(found);
  const body = [
    h("p", `${MEASURING} They are saved in the rig, so you are asked only once.`),
    h(".fields", names.map(entry)),
    Object.values(found).some(Boolean) && h("small", "The size is what the monitor reports. Check it with a ruler."),
  ];
  async function saveAll() {
    const empty = names.filter((name) => !inputs[name].value.trim());
    if (empty.length) throw Object.assign(new Error(), { fields: Object.fromEntries(empty.map((name) => [name, `${name} is needed.`])) });
    await save(names);
  }
  return askFor("How large is the participant's screen?", body, "Save and start", saveAll);
}

export async function rigView() {
  const [settings, found, findings] = [h(".stack"), h(".stack"), h(".stack")];
  let editor;

  async function load() {
    const rig = await call("rig");
    editor = (rig.text === undefined ? valuesForm : textForm)(rig, async () => {
      toast("The rig is saved.");
      await load();
    });
    editor.explain(rig.problem ?? {});
    fill(settings, editor.element, h(".row", h("small.grow.wrap", rig.file), editor.submit));
  }

  function tracker({ address, answers, text }) {
    function use() {
      editor.tracker.value = address;
      editor.submit.click();
    }
    const state = answers ? badge("Answers", "good") : badge("No answer", answers === false ? "bad" : "");
    return finding(state, address, text, answers && editor.tracker && button("small", "Use", use));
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
  const probe = listing(found, "probe", () => ({ typed: editor.tracker?.value }), tracker);
  const streams = listing(found, "streams", () => ({}), tracker, "No LSL stream was found.");
  const doctor = listing(findings, "doctor", () => ({}), ({ verdict, subject, text }) =>
    finding(badge(...VERDICTS[verdict]), subject, text),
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
  await load();
  return { element: h(".stack", h("h1", "Rig"), h(".columns", card("Settings", settings), h(".stack", trackers, checkUp))) };
}

function valuesForm({ values, problem }, saved) {
  const { inputs, entry, save } = rigFields(values);
  const row = (...names) => h(".fields", names.map(entry));
  const others = Object.keys(values).filter((name) => !Object.hasOwn(FIELDS, name));
  function other(name) {
    const element = h(".row.other", h(".grow", entry(name)), button("danger", "Remove", remove));
    function remove() {
      inputs[name].value = "";
      element.hidden = true;
      editor.submit.click();
    }
    return element;
  }
  const body = [
    others.map(other),
    entry("tracker"),
    row("screen_number", "width_px", "height_px"),
    row("width_mm", "height_mm", "distance_mm"),
    h("small", MEASURING),
    row("publish", "lsl_markers"),
    entry("backup"),
  ];
  // The rest stays as it is in the file, which somebody else may have changed meanwhile.
  const changed = (name) => inputs[name].value !== (values[name] ?? "") || name in (problem?.fields ?? {});
  const editor = form(body, "Save", () => save(Object.keys(inputs).filter(changed)).then(saved));
  return { ...editor, tracker: inputs.tracker };
}

function textForm({ text }, saved) {
  const area = h("textarea", { value: text, rows: 12, spellcheck: false });
  return form(field("The file's text", area), "Save", () => call("save-rig-text", { text: area.value }).then(saved));
}

const finding = (state, title, text, action) =>
  h(".row", h(".grow.wrap", h("b", title), h("div.faint", text)), state, action);

/** A decimal comma counts as a point. What is not a number goes as text, for the server to name. */
function meant(name, text) {
  if (!text) return null;
  const isNumber = !FIELDS[name]?.isText && /^\d+([.,]\d{1,2})?$/.test(text);
  // Windows puts quotation marks around a path that is copied.
  return isNumber ? Number(text.replace(",", ".")) : text.replace(/^"(.+)"$/, "$1");
}
