// One pair of images, with its two scales.

import { button, fill, h } from "../web/dom.js";

const SCALES = [
  ["main", "Main concept", "The things that the images are of"],
  ["background", "Background", "Their surroundings"],
];

/** `send` stores the grades and shows what follows. If it fails, they stay for another try.
 *  `reload` shows what is current. */
export function taskView({ pair, round, done, round_pairs, grades }, send, reload) {
  const problem = h("div", { role: "alert" });
  const next = h("button.primary.large", { type: "button", disabled: true, onclick: submit }, "Next");
  const images = pair.map((file, side) => h("img", { src: `picture/${file}`, alt: side ? "Right image" : "Left image" }));
  const scales = SCALES.map(([name, title, about], place) =>
    h(
      `.scale.${name}`,
      { role: "radiogroup", "aria-label": title, onchange: update },
      h("h2", title),
      h("small", about),
      h(".rings", grades.map((word, index) => ring(name, word, index + 1, () => activate(place)))),
    ),
  );
  let active, visible, sending;

  const grade = (place) => Number(scales[place].querySelector(":checked")?.value);

  function activate(place) {
    active = place;
    scales.forEach((scale, other) => scale.classList.toggle("active", other === place));
  }

  function update() {
    next.disabled = !(visible && grade(0) && grade(1)) || Boolean(sending);
    const unset = [0, 1].find((place) => !grade(place));
    if (unset !== undefined) activate(unset);
  }

  async function submit() {
    if (next.disabled) return;
    sending = true;
    update();
    try {
      await send({ pair, main: grade(0), background: grade(1) });
    } catch (error) {
      fill(problem, h(".notice.bad", `This rating may not be stored yet; press Next again. ${error.message}`));
    }
    sending = false;
    update();
  }

  /** Digits go to the two scales in turn, so a slip is put right by typing both again. */
  function key(name, event) {
    if (name === "Enter") {
      event.preventDefault();
      return submit();
    }
    const place = active;
    const input = /^\d$/.test(name) && scales[place].querySelector(`[value="${name}"]`);
    if (!input) return;
    input.checked = true;
    update();
    activate(1 - place);
  }

  Promise.all(images.map((image) => image.decode())).then(
    () => ((visible = true), update()),
    () => fill(problem, h(".notice.bad", "The images did not load. ", button("small", "Try again", reload))),
  );
  activate(0);
  const keys = [h("kbd", "1"), "–", h("kbd", "5"), " for each scale in turn, then ", h("kbd", "Enter")];
  const element = h(
    ".stack",
    h(".row", h("h2.grow", `Pair ${done + 1} of ${round_pairs}`), h("small", `Round ${round}`)),
    h(".steps", Array.from({ length: round_pairs }, (_, step) => h(step < done ? "i.done" : "i"))),
    h(".frame", images),
    h(".scales", scales),
    problem,
    h(".row", h("small.grow.keys", keys), next),
  );
  return { element, key };
}

function ring(name, word, grade, onfocus) {
  const input = h("input", { type: "radio", name, value: grade, onfocus });
  input.style.setProperty("--grade", grade);
  return h("label.ring", input, h("small", word));
}
