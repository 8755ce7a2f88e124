// Steering a running session, and answering for the participant.

import { call } from "../web/api.js";
import { ask, button, h, redrawing, toast } from "../web/dom.js";
import { words } from "./format.js";
import { placed } from "./gaze.js";

/** The views on which the session holds back the next page, until their cause has gone. */
export const HELD_BACK = { lost: "Waiting for the tracker", hidden: "Waiting for the window", position: "Waiting for the eyes" };
const LABELS = {
  validation: { accept: "Accept validation", retry: "Redo calibration" },
  calibration_failed: { accept: "Accept calibration", retry: "Redo calibration" },
  quit: { yes: "End the session", no: "Go on" },
};
const KEYS = { Backspace: "delete", Enter: "next" };
/** These views are shown afresh after each press, and take the presses that were meant for the last. */
const TYPED = ["errors", "questionnaire", "ratings"];
const DOUBLE_CLICK_MS = 400;
const isGrade = (name) => name.includes(" ");

export function controls() {
  let pulse;
  const send = (action, { id, page } = pulse) => call("command", { session: id, action, page });

  async function recalibrate() {
    await send("recalibrate");
    toast("Calibration begins before the next page.");
  }

  async function skip() {
    const asked = pulse;
    const choices = [
      { label: "Skip the rest of the block", value: "skip_block", kind: "" },
      { label: "Skip this page", value: "skip" },
    ];
    const action = await ask(`Skip ${asked.page}?`, "Its gaze is kept, but it is unusable, and is not shown again.", choices);
    if (action) await send(action, asked);
  }

  async function abort() {
    const asked = pulse;
    const text = "All that was recorded is kept, and the session can be resumed at its next page.";
    if (await ask("Abort the session?", text, [{ label: "Abort now", kind: "danger" }])) await send("abort", asked);
  }

  const pause = button("", "Pause", () => send("pause"));
  const goOn = button("primary", "Go on", () => send("resume"));
  const regardless = button("", "Go on regardless", () => send("skip"));
  const skipping = button("", "Skip…", skip);
  const element = h(
    ".row",
    [regardless, pause, goOn, button("", "Recalibrate", recalibrate), skipping, button("danger", "Abort…", abort)],
  );
  return {
    element,
    update(newest) {
      pulse = newest;
      element.hidden = !(pulse.live && pulse.view);
      pause.hidden = pulse.pause_wanted;
      goOn.hidden = !pulse.pause_wanted;
      regardless.hidden = !Object.hasOwn(HELD_BACK, pulse.view?.name);
      skipping.disabled = !pulse.page;
    },
  };
}

/** The buttons of the participant's screen. A press names its view, so it cannot answer the next. */
export function answerBar() {
  let session, view, shownAt;
  let sending = Promise.resolve();
  const [element, overlay] = [h(".answers"), h(".grades")];

  function press(name) {
    const values = { session, button: name, view: view.number };
    // One after another, so that the digits of a number arrive in order.
    sending = sending.then(() => call("press", values)).catch((error) => toast(error.message, "bad"));
  }

  const key = (classes, name) =>
    h(`button.${classes}`, { value: name, onclick: ({ target }) => (press(name), target.blur()) }, LABELS[view.name]?.[name] ?? words(name));

  /** The questionnaire has too many for a row, so its grades are clicked on the picture itself. */
  const drawGrades = redrawing(overlay, ([grades, screen]) =>
    grades.map(([name, box]) =>
      h("button", { value: name, title: words(name), style: placed(box, screen), onclick: () => press(name) }),
    ),
  );

  const draw = redrawing(element, ([names]) => {
    const plain = names.filter((name) => !isGrade(name));
    const spoken = /^\d/.test(names[0]);
    let hint = names.length ? "Press for the participant" : "The participant's screen, with their gaze";
    if (spoken) hint = "Spoken answer: click it, or type its number";
    if (names.some(isGrade)) hint = "Spoken grades: click them on the picture";
    // As on the screen, where the usual answer is on the right.
    const keys = plain.map((name, place) => key(place || spoken ? "" : "primary", name));
    return h(".row", h("span.grow.faint", hint), spoken ? keys : keys.reverse());
  });

  function answer(pressed, event) {
    const name = (view?.name === "errors" && KEYS[pressed]) || (/^\d$/.test(pressed) && pressed);
    const match = [...element.querySelectorAll("button")].find(({ value }) => value === name);
    if (match) event.preventDefault();
    match?.click();
  }

  return {
    element,
    overlay,
    key: answer,
    update(pulse, screen) {
      const same = pulse.view?.number === view?.number;
      const goesOn = pulse.view?.name === view?.name && TYPED.includes(view?.name);
      if (!same && !goesOn) shownAt = performance.now();
      [session, view] = [pulse.id, pulse.view];
      element.dataset.view = view?.number;
      draw([Object.keys(view?.buttons ?? {}), LABELS[view?.name]]);
      drawGrades([Object.entries(view?.buttons ?? {}).filter(([name]) => isGrade(name)), screen]);
      const early = performance.now() - shownAt < DOUBLE_CLICK_MS;
      for (const each of [...element.querySelectorAll("button"), ...overlay.children]) each.disabled = early;
    },
  };
}
