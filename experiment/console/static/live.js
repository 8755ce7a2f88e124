// One session: as it runs, or as it was stored.

import { call } from "../web/api.js";
import { ask, button, card, fill, h, isEnter, redrawing } from "../web/dom.js";
import { exportData, report, resume } from "./actions.js";
import { HELD_BACK, answerBar, controls } from "./controls.js";
import { badge, clock, figure, fixed, lossTone, notice, percent, preparing, when } from "./format.js";
import { eyesPicture, liveScreen } from "./gaze.js";
import { labelledPage, modelsNote, pageTable, scoreTables } from "./labels.js";

const QUICK_NOTES = ["Yawn", "Noise", "Head moved", "Spoke"];

export function liveView(session) {
  let record;
  let selected;
  const [heading, buttons, figures, damage] = [h(".grow"), h(".row"), h(".figures"), h("div")];
  const [scores, timeline, stored] = [h(".stack"), h(".timeline.scroll"), h("div")];
  const progress = h("progress", { "aria-label": "Pages shown" });
  const [screen, eyes, answers, steering] = [liveScreen(), eyesPicture(), answerBar(), controls()];
  const pages = pageTable((page) => {
    if (record.running) ask(`${page.name}: ${page.title}`, labelledPage(record, page), [], "Close");
    else selected = page.name;
  });
  screen.element.append(answers.overlay);
  const running = h(".stack", screen.element, answers.element);
  const idle = h("div");
  const layout = h(
    ".stack.live",
    { hidden: true },
    h(".row", heading, steering.element, buttons),
    progress,
    damage,
    h(
      ".columns",
      h(".stack", card(null, running, stored), card(null, pages.element)),
      h(
        ".stack",
        card(null, eyes.element, figures),
        card("Scores", scores),
        card(null, noteForm(() => record.id), timeline),
      ),
    ),
  );
  const drawIdle = redrawing(idle, waiting);
  const drawHeading = redrawing(heading, title);
  const drawButtons = redrawing(buttons, afterwards);
  const drawFigures = redrawing(figures, (all) => all.map((each) => figure(...each)));
  const drawStored = redrawing(stored, ([, page]) =>
    page ? labelledPage(record, page) : h(".empty", "No page was shown."),
  );

  function news({ pulse, starting, ...changed }) {
    if (changed.record) {
      if (changed.record.id !== record?.id) selected = undefined;
      record = changed.record;
      fill(damage, notice(record.problem, "bad"));
      pages.update(record);
      fill(scores, scoreTables(record.scores), modelsNote(record.pages));
      fill(timeline, record.timeline.toReversed().map(timelineEntry));
    }
    if ("picture" in changed) screen.show(changed.picture?.[1]);
    layout.hidden = !pulse || (starting && !session);
    idle.hidden = !layout.hidden;
    if (layout.hidden) return drawIdle(starting);
    drawHeading([record.about, state(pulse, record), pulse.pages, pulse.planned_pages]);
    drawButtons([record.id, record.running, record.resumable]);
    drawFigures(measures(pulse));
    progress.value = pulse.ending === "finished" ? 1 : pulse.pages / (pulse.planned_pages || Infinity);
    running.hidden = eyes.element.hidden = !pulse.live;
    stored.hidden = pulse.live;
    steering.update(pulse);
    answers.update(pulse, record.screen);
    if (pulse.live) {
      screen.draw(record.screen, pulse.signal?.trail ?? []);
      eyes.draw(pulse.signal, record.distance_mm);
    } else {
      drawStored([record.id, record.pages.find(({ name }) => name === selected) ?? record.pages.at(-1)]);
    }
  }
  return { element: h("div", idle, layout), wish: { session, watching: true }, news, key: answers.key };
}

const waiting = (starting) =>
  card(
    null,
    starting
      ? h(".empty", preparing())
      : h(".empty", "No session is running. ", h("a", { href: "#start" }, "Start one.")),
  );

function state({ live, ending, view, pause_wanted }, { problem }) {
  if (problem) return ["Damaged", "bad"];
  if (!live) return ending === "finished" ? ["Finished", "good"] : ["Unfinished", "warn"];
  if (view?.name === "paused") return ["Paused", "warn"];
  if (Object.hasOwn(HELD_BACK, view?.name)) return [HELD_BACK[view.name], "warn"];
  return pause_wanted ? ["Pausing before the next page", "warn"] : ["Running", "good"];
}

function title([about, state, pages, planned]) {
  const facts = [
    about.protocol ?? "Recording",
    `session ${about.number}`,
    `day ${about.day}`,
    about.group != null && `group ${about.group}`,
    when(about.started),
    planned && `page ${pages} of ${planned}`,
  ];
  return [
    h(".row", h("h1.clip.name", about.participant), badge(...state), about.simulated && badge("Simulated", "info")),
    h("small", facts.filter(Boolean).join(" · ")),
  ];
}

const afterwards = ([id, running, resumable]) =>
  !running && [
    resumable && button("primary", "Resume", () => resume(id)),
    button("", "Report", () => report(id)),
    button("", "Export", () => exportData(id)),
  ];

function measures({ live, signal, validation, drift, dropped_frames, unusable_pages }) {
  const verdict = (check) => (check?.passed === false ? "bad" : "");
  const now = [
    ["Sample rate", fixed(signal?.rate_hz, 0, " Hz")],
    ["Loss, last 5 s", percent(signal?.loss), lossTone(signal?.loss)],
  ];
  return [
    ...(live ? now : []),
    ["Dropped frames", dropped_frames],
    ["Last validation", fixed(validation?.accuracy_deg, 2, "°"), verdict(validation)],
    ["Drift", fixed(drift?.error_deg, 2, "°"), verdict(drift)],
    ["Unusable pages", unusable_pages, unusable_pages ? "warn" : ""],
  ];
}

const timelineEntry = ([time, tone, text]) => [h("small", clock(time)), h(`span.wrap.${tone}`, text)];

function noteForm(sessionId) {
  const note = (text) => call("note", { session: sessionId(), text });
  const input = h("input.grow", { placeholder: "Add a note", "aria-label": "Note" });
  // Emptied at once, and put back if it was not saved.
  async function save() {
    const text = input.value;
    input.value = "";
    await note(text).catch((error) => {
      input.value = text + input.value;
      throw error;
    });
  }
  const add = button("", "Add", save);
  // Leaving the field gives the digit keys back to the answers.
  input.onkeydown = (event) => {
    if (isEnter(event)) add.click();
    if (isEnter(event) || event.key === "Escape") input.blur();
  };
  return [h(".row", input, add), h(".row", QUICK_NOTES.map((text) => button("small", text, () => note(text))))];
}
