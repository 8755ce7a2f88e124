// The stored sessions, with their state and quality.

import { call, newestOnly } from "../web/api.js";
import { button, card, fill, h, redrawing, table } from "../web/dom.js";
import { exportData, report, resume, withdraw } from "./actions.js";
import { badge, count, fixed, lossTone, notice, percent, tick, when, words } from "./format.js";

const TONES = { running: "info", finished: "good", unfinished: "warn", damaged: "bad" };
const HEADINGS = ["Participant", "Protocol", "State", "Pages", "Accuracy", "Loss", "Remarks", ""];
const REFRESH_MS = 3000;

export async function sessionsView() {
  const search = h("input", { type: "search", placeholder: "Participant or protocol", "aria-label": "Search" });
  const mix = tick("Include simulated sessions");
  const [list, problem] = [h(".stack"), h("div")];
  const sessions = newestOnly("sessions");
  const study = [
    button("", "Study report", () => report(null, mix.control.checked)),
    button("", "Export study", () => exportData(null, mix.control.checked)),
  ];
  let first = 0;
  let refreshedAt;
  let measuring = Promise.resolve();

  async function refresh(from = first) {
    [first, refreshedAt] = [from, Infinity];
    try {
      const listing = await sessions({ search: search.value, first });
      if (first && !listing.rows.length) return refresh(0);
      mix.hidden = !(listing.real && listing.simulated);
      for (const each of study) each.disabled = !(listing.real + listing.simulated);
      fill(problem);
      draw({ ...listing, first });
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    }
    refreshedAt = performance.now();
  }

  /** Loss takes a reading of every sample, so it is filled in afterwards, one session at a time. */
  function lossCell({ id, state, loss }) {
    const cell = h("td");
    const show = (share) => fill(cell, h(`span.${lossTone(share)}`, percent(share)));
    show(loss);
    if (loss === undefined && state !== "running") {
      measuring = measuring.then(() => cell.isConnected && call("loss", { session: id }).then(show, () => {}));
    }
    return cell;
  }

  function row(session) {
    const { id, participant, state, validation } = session;
    const stateCell = h("td", badge(words(state), TONES[state]));
    if (state === "damaged") {
      return h("tr", h("td.wrap", { colSpan: 2 }, id), stateCell, h("td.faint.wrap", { colSpan: 5 }, session.problem));
    }
    const link = h("a", { href: `#session/${encodeURIComponent(id)}`, title: participant }, h("b", participant));
    const actions = state !== "running" && [
      session.resumable && button("small.primary", "Resume", () => resume(id)),
      button("small", "Report", () => report(id)),
      button("small", "Export", () => exportData(id)),
      button("small.danger", "Withdraw", () => withdraw(participant).then(() => refresh())),
    ];
    return h(
      "tr",
      h("td", h(".clip.name", link), h("small.clip", `Session ${session.number} · ${when(session.started)}`)),
      h("td", h(".clip.name", session.protocol ?? "Recording"), session.group != null && h("small", `Group ${session.group}`)),
      stateCell,
      h("td.clip", session.planned_pages ? `${session.pages} of ${session.planned_pages}` : "–"),
      h("td", h(validation?.passed === false ? "span.bad" : "span", fixed(validation?.accuracy_deg, 2, "°"))),
      lossCell(session),
      h("td", h(".row", remarks(session))),
      h("td", h(".row.end", actions)),
    );
  }

  const draw = redrawing(list, ({ rows, found, step, first }) => {
    if (!found) return h(".empty", "No sessions were found.");
    const turn = (label, to) => button("small", label, () => refresh(to), { disabled: to < 0 || to >= found });
    const place = h("small", `${first + 1}–${first + rows.length} of ${found}`);
    return [
      table(HEADINGS, rows.map(row)),
      found > step && h(".row.end", place, turn("Newer", first - step), turn("Older", first + step)),
    ];
  });
  search.oninput = () => refresh(0);
  fill(list, h(".empty", h("span.spinner")));
  refresh();
  return {
    element: h(".stack", h(".row", h("h1.grow", "Sessions"), mix, search, study), problem, card(null, list)),
    news: () => performance.now() - refreshedAt > REFRESH_MS && refresh(),
  };
}

const remarks = ({ simulated, gap_pages, dropped_frames, flagged, notes }) => [
  simulated && badge("Simulated", "info"),
  gap_pages > 0 && badge(`${count(gap_pages, "page")} with gaps`, "warn"),
  flagged > 0 && badge(`${flagged} flagged`, "warn"),
  dropped_frames > 0 && badge(count(dropped_frames, "dropped frame")),
  notes > 0 && badge(count(notes, "note")),
];
