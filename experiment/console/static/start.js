// Choosing a protocol and a participant, and launching.

import { call, newestOnly } from "../web/api.js";
import { ask, button, card, field, fill, form, h, redrawing } from "../web/dom.js";
import { backupNote } from "./backup.js";
import { draft, keepDraft } from "./draft.js";
import { chosen, count, figure, notice, option, preparing, tick } from "./format.js";
import { askForLengths } from "./rig.js";

const MODES = [
  ["participant", "A participant", "With the rig's tracker."],
  ["rehearsal", "Rehearsal", "You answer, and the gaze is simulated."],
  ["autopilot", "Autopilot", "A simulated participant does it all."],
];
const BUSY = {
  starting: () => notice(preparing(), "info"),
  running: () => notice("A session is running; the next can start when it has ended.", "info"),
};

export async function startView() {
  const choices = await call("choices");
  const kept = draft();
  const usable = choices.protocols.filter((protocol) => !protocol.problem);
  const usual = usable.find(({ id }) => id === kept.protocol) ?? usable.find(({ name }) => name === choices.last_protocol) ?? usable[0];
  const protocols = h(".options", choices.protocols.map((each) => protocolOption(each, each === usual)));
  const modes = h(".options", MODES.map((mode) => option("mode", ...mode, mode[0] === (kept.mode ?? "participant"))));
  const input = (name, properties) => h("input", { name, value: kept[name], autocomplete: "off", ...properties });
  const participant = input("participant", { className: "large", list: "known", spellcheck: false });
  const group = input("group", { inputMode: "numeric", placeholder: "As suggested" });
  const pages = input("pages", { inputMode: "numeric", placeholder: "All" });
  const passages = input("passages", { placeholder: "The protocol's own" });
  const calibrate = tick("Calibrate and validate", kept.calibrate ?? true);
  const models = choices.models.map(({ file, label, name }) => [
    file,
    tick(h("span.wrap", `Predict ${label} with ${file} `, h("small", name)), kept.models?.includes(file)),
  ]);
  const [suggestion, checked, busy] = [h(".stack"), h(".stack"), h("div")];
  const suggest = newestOnly("suggest");
  let typed = Boolean(kept.typed);
  let doing;

  const entered = () => ({
    protocol: chosen(protocols),
    mode: chosen(modes),
    participant: participant.value,
    group: group.value.trim() || null,
    pages: pages.value.trim() || null,
    passages: passages.value,
    calibrate: calibrate.control.checked,
    models: models.filter(([, box]) => box.control.checked).map(([file]) => file),
  });

  async function refresh() {
    const { protocol, mode, group } = entered();
    try {
      const about = await suggest({ protocol, mode, group, participant: typed ? participant.value : "" });
      // Writing the same again would undo a selection, and what is typed next would be added.
      if (!typed && participant.value !== about.participant) participant.value = about.participant;
      fill(suggestion, participant.value.trim() && suggested(about));
      launcher.explain({});
    } catch (error) {
      fill(suggestion);
      launcher.explain(error);
    }
  }

  function edited({ target }) {
    if (target === participant) typed = true;
    if (protocols.contains(target) || target === passages) fill(checked);
    if (modes.contains(target) && !typed) participant.value = ""; // or a quick click would rehearse under a real ID
    keepDraft({ ...entered(), typed });
    refresh();
  }

  async function check() {
    fill(checked);
    const { lines, error } = await call("check", { protocol: chosen(protocols), passages: passages.value });
    fill(checked, notice(lines.join("\n"), error ? "bad" : "good"), notice(error, "bad"));
  }

  /** The form stays until the session has begun, so that a launch that fails can be put right. */
  async function launch(confirmed = false) {
    const { doubts, similar, lengths, key } = await call("launch", { ...entered(), confirmed });
    if (key) return keepDraft({ ...entered(), typed, launch: key });
    if (lengths) return (await askForLengths(lengths)) && launch(confirmed);
    const others = similar.map((name) => ({ label: `Use “${name}”`, value: name, kind: "" }));
    const body = doubts.map((doubt) => notice(doubt, "warn"));
    const answer = await ask("Start this session?", body, [...others, { label: "Start anyway" }]);
    if (answer === true) return launch(true);
    if (answer) {
      participant.value = answer;
      edited({ target: participant });
    }
  }

  const more = h(
    ".stack",
    h(".fields", field("Group", group), field("Pages", pages)),
    field("Passages", passages, "The path of a file or folder, for reading."),
    calibrate,
    models.map(([, box]) => box),
  );
  const hasMore = Boolean(kept.group || kept.pages || kept.passages || kept.models?.length || kept.calibrate === false);
  const body = [
    field("ID", participant),
    h("datalist", { id: "known" }, choices.participants.map((value) => h("option", { value }))),
    suggestion,
    modes,
    h("details", { open: hasMore }, h("summary", "More options"), more),
  ];
  // Enter after an ID must not put a session on the participant's screen.
  const launcher = form(body, "Start session", launch, { classes: "primary.large", byEnter: false });
  await refresh();

  const who = card("Participant", launcher.element, busy, h(".row", h("small.grow.wrap", `Saved in ${choices.data}`), launcher.submit));
  const what = card("Protocol", protocols, h(".row", button("", "Check this protocol", check)), checked);
  const backup = backupNote();
  const drawBusy = redrawing(busy, (now) => BUSY[now]?.());
  return {
    element: h(".stack", { oninput: edited }, h("h1", "New session"), backup.element, h(".columns", what, who)),
    news({ running, starting }) {
      backup.news();
      const before = doing;
      doing = starting ? "starting" : running ? "running" : "nothing";
      launcher.submit.disabled = doing !== "nothing";
      drawBusy(doing);
      // A session uses up an ID and a group, wherever it was started.
      if (before && before !== doing && !starting) refresh();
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
