// Choosing a protocol and a participant, and launching.

import { call, newestOnly } from "../web/api.js";
import { ask, button, card, field, fill, h } from "../web/dom.js";
import { chosen, count, figure, notice, option, tick } from "./format.js";

const MODES = [
  ["participant", "A participant", "With the rig's tracker."],
  ["rehearsal", "Rehearsal", "You answer, and the gaze is simulated."],
  ["autopilot", "Autopilot", "A simulated participant does it all."],
];

export async function startView() {
  const choices = await call("choices");
  const usable = choices.protocols.filter((protocol) => !protocol.problem);
  const usual = usable.find(({ name }) => name === choices.last_protocol) ?? usable[0];
  const protocols = h(".options", choices.protocols.map((each) => protocolOption(each, each === usual)));
  const modes = h(".options", MODES.map((mode, place) => option("mode", ...mode, !place)));
  const participant = h("input.large", { list: "known", autocomplete: "off", spellcheck: false });
  const group = h("input", { type: "number", min: 0, placeholder: "As suggested" });
  const pages = h("input", { type: "number", min: 1, placeholder: "All" });
  const passages = h("input", { placeholder: "The protocol's own" });
  const calibrate = tick("Calibrate and validate", true);
  const models = choices.models.map(({ file, label }) => [file, tick(`Predict ${label} with ${file}`)]);
  const [suggestion, checked, problem, busy] = [h(".stack"), h(".stack"), h("div"), h("div")];
  const suggest = newestOnly("suggest");
  let typed = false;

  const basics = () => ({ protocol: chosen(protocols), mode: chosen(modes) });

  async function refresh() {
    try {
      const about = await suggest({ ...basics(), participant: typed ? participant.value : "" });
      if (!typed) participant.value = about.participant;
      fill(suggestion, participant.value.trim() && suggested(about));
    } catch (error) {
      fill(suggestion, notice(error.message, "bad"));
    }
  }

  async function check() {
    fill(checked);
    const { lines, error } = await call("check", { protocol: chosen(protocols), passages: passages.value });
    fill(checked, notice(lines.join("\n"), error ? "bad" : "good"), notice(error, "bad"));
  }

  async function launch(confirmed = false) {
    const { doubts, similar } = await call("launch", {
      ...basics(),
      participant: participant.value,
      group: number(group, "Group"),
      pages: number(pages, "Pages"),
      passages: passages.value,
      calibrate: calibrate.control.checked,
      models: models.filter(([, box]) => box.control.checked).map(([file]) => file),
      confirmed,
    });
    if (!doubts) return location.assign("#live");
    const others = similar.map((name) => ({ label: `Use “${name}”`, value: name, kind: "" }));
    const body = doubts.map((doubt) => notice(doubt, "warn"));
    const answer = await ask("Start this session?", body, [...others, { label: "Start anyway" }]);
    if (answer === true) return launch(true);
    if (answer) {
      participant.value = answer;
      participant.oninput();
    }
  }

  const start = button("primary.large", "Start session", () => {
    fill(problem);
    return launch().catch((error) => fill(problem, notice(error.message, "bad")));
  });
  participant.oninput = () => {
    typed = true;
    refresh();
  };
  protocols.onchange = () => {
    fill(checked);
    refresh();
  };
  modes.onchange = () => {
    if (!typed) participant.value = ""; // or a quick click would rehearse under a real ID
    refresh();
  };
  await refresh();

  const more = h(
    ".stack",
    h(".fields", field("Group", group), field("Pages", pages)),
    field("Passages", passages, "The path of a file or folder, for reading."),
    calibrate,
    models.map(([, box]) => box),
  );
  const who = card(
    "Participant",
    field("ID", participant),
    h("datalist", { id: "known" }, choices.participants.map((value) => h("option", { value }))),
    suggestion,
    modes,
    h("details", h("summary", "More options"), more),
    problem,
    h(".row", h("small.grow.wrap", `Saved in ${choices.data}`), start),
  );
  const what = card("Protocol", protocols, h(".row", button("", "Check this protocol", check)), checked);
  return {
    element: h(".stack", h("h1", "New session"), busy, h(".columns", what, who)),
    news({ running, starting }) {
      start.disabled = Boolean(running || starting);
      fill(busy, start.disabled && notice("A session is running; the next can start when it has ended.", "info"));
    },
  };
}

function protocolOption({ id, own, about, blocks, days, problem }, checked) {
  const facts = problem ?? (about || [...new Set(blocks)].join(", "));
  const title = [id, own && "your own", days > 1 && count(days, "day")].filter(Boolean).join(" · ");
  const element = option("protocol", id, title, h(problem ? "span.bad" : "span", facts), checked);
  element.control.disabled = Boolean(problem);
  return element;
}

const suggested = ({ session, day, days, group, doubts }) => [
  h(
    ".figures",
    figure("Session", session),
    figure("Day", days > 1 ? `${day} of ${days}` : day),
    figure("Counterbalancing group", group),
  ),
  doubts.map((doubt) => notice(doubt, "warn")),
];

function number(input, name) {
  if (input.validity.badInput) throw new Error(`${name} is not a number.`);
  return input.value === "" ? null : input.valueAsNumber;
}
