// The banners above every view. An alarm stays for as long as its cause; the rest can be dismissed.

import { button, h, redrawing } from "../web/dom.js";
import { resume } from "./actions.js";

const BEEP_EVERY_MS = 2000;
const sound = document.querySelector("#sound");
let audio;
let beepedAt = -Infinity;

sound.checked = Boolean(localStorage.sound);
sound.onchange = () => {
  localStorage.sound = sound.checked ? "on" : "";
  if (sound.checked) beep();
};

const draw = redrawing(document.querySelector("#alarms"), (alarms) =>
  alarms.map((alarm) =>
    h(
      `.alarm.${alarm.tone}`,
      h("b", alarm.title),
      h("span.grow.wrap", alarm.text),
      alarm.resume && button("", "Resume", () => resume(alarm.resume)),
      alarm.key && button("", "Dismiss", () => sessionStorage.setItem(alarm.key, "dismissed")),
    ),
  ),
);

export function showAlarms({ alarms, failure, warning, problem }) {
  const shown = [
    ...alarms,
    failure && { tone: "bad", ...failure },
    problem && { tone: "bad", title: "Nothing can be shown", text: problem },
    warning && !alarms.length && { tone: "warn", title: "Warning", ...warning },
  ].filter((alarm) => alarm && !(alarm.key && sessionStorage.getItem(alarm.key)));
  draw(shown);
  const title = shown.length ? `⚠ ${shown[0].title}` : "gazelab";
  if (document.title !== title) document.title = title;
  const grave = shown.some((alarm) => alarm.tone === "bad");
  if (grave && sound.checked && performance.now() - beepedAt > BEEP_EVERY_MS) beep();
}

function beep() {
  audio ??= new AudioContext();
  audio.resume();
  beepedAt = performance.now();
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.15 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.2);
}
