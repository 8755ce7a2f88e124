// Steering a running session, and answering for the participant.

import { call } from "../web/api.js";
import { ask, button, h, redrawing, toast } from "../web/dom.js";
import { words } from "./format.js";

const LABELS = {
  accept: "Accept validation", retry: "Redo calibration",
  yes: "End the session", no: "Go on",
};
const KEYS = { Backspace: "delete", Enter: "next" };
/** These views are shown afresh after each press, and take the presses that were meant for the last. */
const TYPED = ["errors", "questionnaire"];
const DOUBLE_CLICK_MS = 400;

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
    const action = await ask(`Skip ${asked.page}?`, "Its gaze is kept, but it is not scored or shown again.", choices);
    if (action) await send(action, asked);
  }

  async function abort() {
    const asked = pulse;
    const text = "All that was recorded is kept, and the session can be resumed at its next page.";
    if (await ask("Abort the session?", text, [{ label: "Abort now", kind: "danger" }])) await send("abort", asked);
  }

  const pause = button("", "Pause", () => send("pause"));
  const goOn = button("primary", "Go on", () => send("resume"));
  const blind = button("", "Go on without gaze", () => send("skip"));
  const skipping = button("", "Skip…", skip);
  const element = h(
    ".row",
    [blind, pause, goOn, button("", "Recalibrate", recalibrate), skipping, button("danger", "Abort…", abort)],
  );
  return {
    element,
    update(newest) {
      pulse = newest;
      element.hidden = !(pulse.live && pulse.view);
      pause.hidden = pulse.pause_wanted;
      goOn.hidden = !pulse.pause_wanted;
      blind.hidden = pulse.view?.name !== "lost";
      skipping.disabled = !pulse.page;
    },
  };
}

/** The buttons of the participant's screen. A press names its view, so it cannot answer the next. */
export function answerBar() {
  let session, view, shownAt;
  let sending = Promise.resolve();
  const element = h(".answers.stack");

  function press(name) {
    const values = { session, button: name, view: view.number };
    // One after another, so that the digits of a number arrive in order.
    sending = sending.then(() => call("press", values)).catch((error) => toast(error.message, "bad"));
  }

  const key = (classes, name, label = LABELS[name] ?? words(name)) =>
    h(`button.${classes}`, { value: name, onclick: ({ target }) => (press(name), target.blur()) }, label);

  const draw = redrawing(element, (names) => {
    const grades = Map.groupBy(names.filter((name) => name.includes(" ")), (name) => name.split(" ")[0]);
    const rows = [...grades].map(([item, row]) => [
      h("span", words(item)),
      row.map((name) => key("small", name, name.split(" ")[1])),
    ]);
    const plain = names.filter((name) => !name.includes(" "));
    const spoken = /^\d/.test(names[0]);
    const hint = spoken ? "Spoken answer: click it, or type its number" : "Press for the participant";
    return [
      rows.length > 0 && h(".ratings", rows),
      h(
        ".row",
        h("span.grow.faint", names.length ? hint : "The participant's screen, with their gaze"),
        // As on the screen, where the usual answer is on the right.
        spoken ? plain.map((name) => key("", name)) : plain.map((name, place) => key(place ? "" : "primary", name)).reverse(),
      ),
    ];
  });

  onkeydown = (event) => {
    const elsewhere = event.target.matches("input") || document.querySelector("dialog");
    if (elsewhere || event.repeat || event.ctrlKey || event.altKey || !element.isConnected) return;
    const name = (view?.name === "errors" && KEYS[event.key]) || (/^\d$/.test(event.key) && event.key);
    const match = [...element.querySelectorAll("button")].find(({ value }) => value === name);
    if (match) event.preventDefault();
    match?.click();
  };

  return {
    element,
    update(pulse) {
      const same = pulse.view?.number === view?.number;
      const goesOn = pulse.view?.name === view?.name && TYPED.includes(view?.name);
      if (!same && !goesOn) shownAt = performance.now();
      [session, view] = [pulse.id, pulse.view];
      element.dataset.view = view?.number;
      draw(Object.keys(view?.buttons ?? {}));
      const early = performance.now() - shownAt < DOUBLE_CLICK_MS;
      for (const each of element.querySelectorAll("button")) each.disabled = early;
    },
  };
}
