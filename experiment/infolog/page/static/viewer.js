// One picture with its words and facts, over a strip of its neighbours or its near-copies.

import { newestOnly } from "../web/api.js";
import { button, fill, h, toast } from "../web/dom.js";
import { deletePicture } from "./deleting.js";
import { clockOf, dayOf, heat, heatSwitch, levelOf, thumb, tick, whenOf } from "./parts.js";

const fetchMoment = newestOnly("moment");
const classesOf = (word) => [word.looked && "looked", word.matched && "matched"].filter(Boolean);

function svg(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function sheet({ item, size, words }) {
  const boxes = words
    .filter((word) => word.looked || word.matched)
    .map(({ box: [x, y, width, height], ...word }) =>
      svg("rect", { x, y, width, height, rx: 3, class: classesOf(word).join(" ") }),
    );
  const picture = h("img", { alt: item.name, src: `picture/${item.key}` });
  picture.onerror = () => {
    Object.assign(picture, { onerror: null, src: `thumbnail/${item.key}` });
    picture.parentElement.append(h("p.notice.warn", "The file cannot be opened, so this is its thumbnail."));
  };
  return h(".sheet", picture, heat(item), svg("svg", { viewBox: `0 0 ${size.join(" ")}` }, boxes));
}

function facts({ item, words }) {
  const rows = {
    Estimate: item.comprehension && `${item.comprehension.toFixed(1)} of 5 for comprehension`,
    Condition: item.condition,
    "Looked at": item.has_gaze && words.length && `${words.filter((word) => word.looked).length} of ${words.length} words`,
    Place: item.place,
    Activity: item.activity,
    Concepts: item.concepts?.join(", "),
    File: item.path,
  };
  return h("dl", Object.entries(rows).map(([name, value]) => (value ? [h("dt", name), h("dd", value)] : null)));
}

/** `copies` are the keys folded into one result. `page` has `text`, `similar(item)` and `changed()`. */
export function openViewer(key, copies, page) {
  const dialog = h("dialog.viewer", { "aria-label": "Picture", tabIndex: -1, onclose: () => dialog.remove() });
  let neighbour = () => null;
  let opened = false;
  dialog.onkeydown = (event) => {
    const next = neighbour({ ArrowLeft: -1, ArrowRight: 1 }[event.key]);
    if (next) show(next.key);
  };

  async function show(key) {
    try {
      draw(await fetchMoment({ key, text: page.text, among: copies }));
    } catch (error) {
      dialog.close();
      toast(error.message, "bad");
      page.changed();
    }
  }

  function draw(moment) {
    if (opened && !dialog.open) return;
    const { item, words, strip } = moment;
    neighbour = (by) => strip[strip.findIndex((other) => other.key === item.key) + by];
    const move = (label, by) => button("small", label, () => show(neighbour(by).key), { disabled: !neighbour(by) });
    const leave = (then) => (dialog.close(), then());
    const frame = (other) =>
      h(
        "div",
        { "aria-current": other.key === item.key || null },
        thumb(other, () => show(other.key), other.level),
        h("small.clip", other.taken ? [dayOf(other.taken).slice(4, -5), ", ", clockOf(other.taken)] : other.name.slice(-18)),
      );
    const marks = (on) => dialog.classList.toggle("unmarked", !on);
    fill(
      dialog,
      h(
        "header.row",
        h("h2", whenOf(item)),
        levelOf(item),
        h(".grow"),
        words.length > 0 && tick("Mark words", !dialog.classList.contains("unmarked"), marks),
        item.has_gaze && heatSwitch(),
        button("small", "Similar", () => leave(() => page.similar(item))),
        button("small.danger", "Delete", async () => (await deletePicture(item)) && leave(page.changed)),
        button("small", "Close", () => dialog.close()),
      ),
      sheet(moment),
      h(
        "aside.stack",
        item.simulated && h("p.notice.warn", "This gaze is simulated, so the heat map, the words looked at and the level are not a person's."),
        facts(moment),
        words.length > 0 && [
          h(".row", h("h3.grow", "Text"), h("small", h("span.matched", "matched")), item.has_gaze && h("small", h("span.looked", "looked at"))),
          h("p.words", words.map((word) => [h(["span", ...classesOf(word)].join("."), word.text), " "])),
        ],
      ),
      h(
        "footer.stack",
        h(
          ".row",
          h("h3", copies ? "Near-identical pictures" : "Before and after"),
          copies && button("quiet", "Show before and after", () => ((copies = null), show(item.key))),
          h(".grow"),
          move("← Earlier", -1),
          move("Later →", 1),
        ),
        h(".strip", strip.map(frame)),
      ),
    );
    if (!opened) document.body.appendChild(dialog).showModal();
    opened = true;
    dialog.focus();
    dialog.querySelector("[aria-current]").scrollIntoView({ inline: "center", block: "nearest" });
  }

  return show(key);
}
