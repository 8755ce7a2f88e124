// The rater's page: who they are, the pair, and the score board.

import { call } from "../web/api.js";
import { button, field, fill, h, isEnter, onPageKey, table, toast } from "../web/dom.js";
import { taskView } from "./task.js";

// Each tab is a rater, so that people who share a computer are not taken for one.
const hex = (byte) => byte.toString(16).padStart(2, "0");
const key = (sessionStorage.rater ??= Array.from(crypto.getRandomValues(new Uint8Array(16)), hex).join(""));
const main = document.querySelector("main");
const [task, scores] = [h("section.card.task"), h("div")];
let view = {};

/** A rater can neither open the link nor start gazelab, so they are told only what concerns them. */
async function send(name, values) {
  try {
    return await call(name, { key, ...values });
  } catch (error) {
    if (!error.status) throw new Error("The rating cannot be reached just now; tell whoever runs the study.");
    if (error.status !== 403) throw error;
    view = {};
    fill(main, h("section.card.thanks.closed", h("h1", error.message), h("p.faint", "Thank you! Your earlier ratings are stored.")));
    return new Promise(() => {}); // nothing follows
  }
}

function show(state) {
  const rate = async (grades) => show(await send("rate", grades));
  view = state.pair ? taskView(state, rate, async () => show(await send("state"))) : thanksView(state);
  fill(task, view.element);
  showBoard(state.board);
}

function thanksView({ board, more, given }) {
  const own = board.find((row) => row.you);
  const again = async () => show(await send("state", { new_round: true }));
  function handOver() {
    sessionStorage.removeItem("rater");
    location.reload();
  }
  const element = h(
    ".stack.thanks",
    h("h1", more ? "Thank you! The round is complete." : "Thank you! You have rated every pair."),
    h("b.score", own.score),
    h("p", `points for ${given} ${given === 1 ? "rating" : "ratings"}, which puts you in place ${own.place}.`),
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
  // Not lists, which would take the digits that are meant for the scales.
  function choice(title, words, given) {
    const option = (word) =>
      h("label.tick", h("input", { type: "radio", name: title, value: word ?? "", checked: word === given }), word ?? "Not given");
    return h("fieldset", h("legend", title), [...words, null].map(option));
  }
  const name = h("input", { value: profile.name, maxLength: name_characters, autocomplete: "off", placeholder: "Anonymous" });
  const choices = [choice("Gender", genders, profile.gender), choice("Age", ages, profile.age)];
  let saving = Promise.resolve();
  function save() {
    const [gender, age] = choices.map((each) => each.querySelector(":checked").value || null);
    const profile = { name: name.value.toWellFormed(), gender, age };
    saving = saving.then(() => send("profile", { profile })).then(showBoard, (error) => toast(error.message, "bad"));
  }
  name.onkeydown = (event) => {
    if (isEnter(event)) name.blur();
  };
  return h(
    "section.card.you",
    { onchange: save },
    h("h2", "About you"),
    h("small", "All of this is optional."),
    field("Name", name, "Other raters see it on the score board."),
    choices,
  );
}

onPageKey((name, event) => view.key?.(name, event));

try {
  const state = await send("state");
  const about = h("small", "The closer you are to what earlier raters said of such images, the more points.");
  fill(main, profileCard(state), task, h("section.card.board", h("h2", "Top ten"), scores, about));
  fill(document.querySelector("footer"), state.credit);
  show(state);
} catch (error) {
  fill(main, h(".notice.bad", error.message));
}
