// The rater's page: who they are, the pair, and the score board.

import { call } from "../web/api.js";
import { button, field, fill, h, table, toast } from "../web/dom.js";
import { taskView } from "./task.js";

// Each tab is a rater, so that people who share a computer are not taken for one.
const hex = (byte) => byte.toString(16).padStart(2, "0");
const key = (sessionStorage.rater ??= Array.from(crypto.getRandomValues(new Uint8Array(16)), hex).join(""));
const main = document.querySelector("main");
const [task, scores] = [h("section.card.task"), h("div")];
let view = {};

function show(state) {
  view = state.pair ? taskView(state, async (grades) => show(await call("rate", { key, ...grades }))) : thanksView(state);
  fill(task, view.element);
  showBoard(state.board);
}

function thanksView({ board, more, given }) {
  const own = board.find((row) => row.you);
  const again = async () => show(await call("state", { key, new_round: true }));
  function handOver() {
    sessionStorage.removeItem("rater");
    location.reload();
  }
  const element = h(
    ".stack.thanks",
    h("h1", more ? "Thank you! The round is complete." : "Thank you! You have rated every pair."),
    h("b.score", own.score),
    h("p", `points for ${given} ratings, which puts you in place ${own.place}.`),
    h("p.faint", "Everything is stored, and you may close this page."),
    h(".row", more && button("primary.large", "Another round", again), button("large", "Someone else's turn", handOver)),
  );
  return { element };
}

function showBoard(board) {
  const row = ({ place, name, score, you }) =>
    h(you ? "tr.own" : "tr", h("td", place), h("td.clip", h("bdi", name || (you ? "You" : "Anonymous"))), h("td", score));
  fill(scores, board.length ? table(["#", "Rater", "Points"], board.map(row)) : h(".empty", "You are the first."));
}

function profileCard({ profile, genders, ages, name_characters }) {
  const choice = (words, value) =>
    h("select", { value: value ?? "" }, h("option", { value: "" }, "Not given"), words.map((word) => h("option", word)));
  const name = h("input", { value: profile.name, maxLength: name_characters, autocomplete: "off", placeholder: "Anonymous" });
  const [gender, age] = [choice(genders, profile.gender), choice(ages, profile.age)];
  let saving = Promise.resolve();
  function save({ target }) {
    // Or the digits that follow would change this answer.
    if (target !== name && !target.dataset.byKeys) target.blur();
    const profile = { name: name.value.toWellFormed(), gender: gender.value || null, age: age.value || null };
    saving = saving.then(() => call("profile", { key, profile })).then(showBoard, (error) => toast(error.message, "bad"));
  }
  function onkeydown({ key, target }) {
    if (key === "Enter") target.blur();
    else target.dataset.byKeys = "yes";
  }
  return h(
    "section.card.you",
    { onchange: save, onkeydown },
    h("h2", "About you"),
    h("small", "All of this is optional."),
    field("Name", name, "Other raters see it on the score board."),
    field("Gender", gender),
    field("Age", age),
  );
}

addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.altKey || event.metaKey;
  if (!(event.repeat || isShortcut || event.target.closest(".you"))) view.key?.(event);
});

try {
  const state = await call("state", { key });
  const about = h("small", "The closer you are to what earlier raters said of such images, the more points.");
  fill(main, profileCard(state), task, h("section.card.board", h("h2", "Top ten"), scores, about));
  fill(document.querySelector("footer"), state.credit);
  show(state);
} catch (error) {
  fill(main, h(".notice.bad", error.message));
}
