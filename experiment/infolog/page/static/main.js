// The page's state is a list of steps. Each is a whole search, so going back runs it again.

import { newestOnly } from "../web/api.js";
import { button, fill, h } from "../web/dom.js";
import { deleteRange } from "./deleting.js";
import { count, heatSwitch, tick, whenOf } from "./parts.js";
import { tiles } from "./results.js";

const LEVELS = ["low", "medium", "high"];
const PAGE_SIZE = 60;
const FRESH = { relevant: [], irrelevant: [], like: null, answers: [] };
const WORDING = {
  concept: (value) => ["Does it show ", h("b", value), "?"],
  word: (value) => ["Does it have the word ", h("b", value), "?"],
  place: (value) => ["Was the place ", h("b", value), "?"],
  activity: (value) => ["Was the activity ", h("b", value), "?"],
  part_of_day: (value) => ["Was it during the ", h("b", value), "?"],
};
const $ = (id) => document.getElementById(id);
const fetchResults = newestOnly("search");

const steps = [];
let step = { label: "Everything", search: { text: "", filter: "", levels: [], use_gaze: true, ...FRESH } };
let found;
let grouped = true;
let shown = PAGE_SIZE;

const page = {
  marks: new Map(),
  get text() {
    return step.search.text;
  },
  mark(key, relevant) {
    if (page.marks.get(key) === relevant) page.marks.delete(key);
    else page.marks.set(key, relevant);
    drawFeedback();
  },
  similar: (item) => refine(`Like ${whenOf(item)}`, { ...FRESH, text: "", like: item.key }),
  changed: () => visit(step),
};

/** A step that fails leaves the page as it was, and says why. */
async function visit(next) {
  $("results").ariaBusy = "true";
  try {
    found = await fetchResults({ search: next.search });
  } catch (error) {
    $("problem").textContent = error.message;
    $("problem").hidden = false;
    return scrollTo(0, 0);
  } finally {
    $("results").ariaBusy = null;
  }
  $("problem").hidden = true;
  if (!steps.includes(next)) steps.push(next);
  if (next !== step) {
    const { text, filter, relevant, irrelevant } = next.search;
    [$("text").value, $("filter").value, shown] = [text, filter, PAGE_SIZE];
    page.marks = new Map([...relevant.map((key) => [key, true]), ...irrelevant.map((key) => [key, false])]);
    scrollTo(0, 0);
  }
  step = next;
  draw();
}

/** What has been typed since the last step is part of the next. */
function refine(label, changes = {}) {
  const typed = { text: $("text").value.trim(), filter: $("filter").value.trim() };
  const restart = typed.text !== step.search.text ? FRESH : typed.filter !== step.search.filter && { answers: [] };
  const search = { ...step.search, ...typed, ...restart, ...changes };
  return visit(JSON.stringify(search) === JSON.stringify(step.search) ? step : { label, search });
}

const choice = (label, pressed, work) => button("", label, work, { "aria-pressed": pressed });

function drawOptions() {
  const { levels, use_gaze } = step.search;
  const level = (name) =>
    choice(name, levels.includes(name), () => {
      const chosen = levels.includes(name) ? levels.filter((other) => other !== name) : [...levels, name];
      return refine(`Comprehension: ${chosen.join(", ") || "any"}`, { levels: chosen, answers: [] });
    });
  const order = (label, wanted) => choice(label, grouped === wanted, () => ((grouped = wanted), draw()));
  const rankByGaze = (on) => refine(on ? "With gaze" : "Without gaze", { use_gaze: on, answers: [] });
  fill(
    $("options"),
    h(".choices", order("By part of day", true), order("By rank", false)),
    (found.has_levels || levels.length > 0) &&
      h(".row", h("span.faint", "Comprehension"), h(".choices", LEVELS.map(level)), h(".choices", level("not read"))),
    found.has_gaze && [heatSwitch(), tick("Rank by gaze", use_gaze, rankByGaze)],
    h(".row.end.grow", button("quiet", "Delete a time range…", async () => (await deleteRange()) && page.changed())),
  );
}

function drawSteps() {
  const dot = (other) =>
    button("quiet.clip", other.label, () => visit(other), { title: other.label, "aria-current": other === step ? "step" : null });
  fill($("steps"), steps.map((other, place) => [place > 0 && h("hr"), dot(other)]));
  $("steps").querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "nearest" });
}

function question([kind, value]) {
  const answer = (label, yes) =>
    button("small", label, () => refine(`${value}: ${label.toLowerCase()}`, { answers: [...step.search.answers, [[kind, value], yes]] }));
  return h(".question.notice.info.row", h("span", WORDING[kind](value)), answer("Yes", true), answer("No", false), answer("Not sure", null));
}

function drawFeedback() {
  const marked = (wanted) => [...page.marks].filter(([, relevant]) => relevant === wanted).map(([key]) => key);
  const [relevant, irrelevant] = [marked(true), marked(false)];
  const summary = `${relevant.length} relevant, ${irrelevant.length} not`;
  $("feedback").hidden = String([relevant, "|", irrelevant]) === String([step.search.relevant, "|", step.search.irrelevant]);
  fill(
    $("feedback"),
    h("span", summary),
    button("primary", "Rank again", () => refine(summary, { relevant, irrelevant, answers: [] })),
    button("", "Clear", () => (page.marks.clear(), draw())),
  );
}

function draw() {
  const { results, allowed, total } = found;
  drawOptions();
  drawSteps();
  drawFeedback();
  fill(
    $("status"),
    h("b", count(results.length, "result")),
    h("span.faint", `from ${allowed < total ? `${allowed.toLocaleString("en")} of ` : ""}${count(total, "picture")}`, found.ranked ? "" : ", newest first"),
    h(".grow"),
    found.question && question(found.question),
  );
  const advice = allowed ? "Try other words, or go back a step." : "Loosen the filters, or go back a step.";
  const nothing = total ? `Nothing fits. ${advice}` : "The index is empty. Fill it with gazelab infolog add.";
  fill(
    $("results"),
    results.length ? tiles(results.slice(0, shown), grouped, page) : h("p.empty", nothing),
    results.length > shown && h(".empty", button("", "Show more", () => ((shown += PAGE_SIZE), draw()))),
  );
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  const [text, filter] = [$("text").value.trim(), $("filter").value.trim()];
  const onlyFilter = text === step.search.text && filter !== step.search.filter;
  if (onlyFilter) refine(filter ? `Filter: ${filter}` : "No filter");
  else refine(text || "Everything", FRESH);
};
visit(step);
