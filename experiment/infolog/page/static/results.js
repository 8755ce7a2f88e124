// The results as tiles, by rank or under each part of each day.

import { button, h } from "../web/dom.js";
import { clockOf, dayOf, levelOf, thumb, whenOf } from "./parts.js";
import { openViewer } from "./viewer.js";

function tile(item, caption, page) {
  const marks = [
    ["✓", "Relevant", "good", true],
    ["✕", "Not relevant", "bad", false],
  ].map(([sign, title, tone, relevant]) => {
    const toggle = () => {
      page.mark(item.key, relevant);
      marks.forEach((mark, place) => (mark.ariaPressed = page.marks.get(item.key) === !place));
    };
    const pressed = page.marks.get(item.key) === relevant;
    return button(`quiet.${tone}`, sign, toggle, { title, "aria-label": title, "aria-pressed": pressed });
  });
  const copies = () => openViewer(item.key, [item.key, ...item.folded], page);
  return h(
    "article.tile",
    thumb(item, () => openViewer(item.key, null, page), item.rank && String(item.rank)),
    h(".row", h("b.grow.clip", { title: item.path }, caption, item.place && h("span.faint", ` · ${item.place}`)), levelOf(item)),
    h(
      ".row",
      button("quiet", "Similar", () => page.similar(item)),
      item.folded.length > 0 && button("quiet", `+${item.folded.length} near-identical`, copies),
      h(".grow"),
      marks,
    ),
  );
}

/** Groups come in the order of their best results. */
export function tiles(results, grouped, page) {
  if (!grouped) return h(".tiles", results.map((item) => tile(item, whenOf(item), page)));
  const groups = Map.groupBy(results, (item) => `${item.day} ${item.part_of_day}`);
  return [...groups.values()].map((items) => {
    const { day, part_of_day: part } = items[0];
    return h(
      "section",
      h("h2", day ? [dayOf(day), h("span.faint", ` · ${part}`)] : "Time unknown"),
      h(".tiles", items.map((item) => tile(item, day ? clockOf(item.taken) : item.name, page))),
    );
  });
}
