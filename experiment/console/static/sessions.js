// The stored sessions, with their state and quality.

import { call, newestOnly } from "../web/api.js";
import { button, card, fill, h, redrawing, table } from "../web/dom.js";
import { exportData, report, resume, withdraw } from "./actions.js";
import { backupNote } from "./backup.js";
import { badge, count, fixed, lossTone, notice, percent, tick, when, words } from "./format.js";

const TONES = { running: "info", finished: "good", unfinished: "warn", damaged: "bad" };
const HEADINGS = ["Participant", "Protocol", "State", "Pages", "Accuracy", "Loss", "Remarks", ""];
const REFRESH_MS = 3000;

export async function sessionsView() {
  const search = h("input", { type: "search", placeholder: "Participant or protocol", "aria-label": "Search" });
  const mix = tick("Include simulated sessions");
  const [list, problem] = [h(".stack"), h("div")];
  const sessions = newestOnly("sessions");
  const backup = backupNote();
  const study = [
    button("", "Study report", () => report(null, mix.control.checked)),
    button("", "Export study", () => exportData(null, mix.control.checked)),
  ];
  let first = 0;
  let refreshedAt;
  let measuring;

  async function refresh(from = first) {
    [first, refreshedAt] = [from, Infinity];
    try {
      const listing = await sessions({ search: search.value, first });
      if (first && !listing.rows.length) return refresh(0);
      mix.hidden = !(listing.real && listing.simulated);
      for (const each of study) each.disabled = !(listing.real + listing.simulated);
      fill(problem);
      draw({ ...listing, first });
      measure(listing.rows);
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    }
    refreshedAt = performance.now();
  }

  /** Loss, unusable pages and altered files take a reading of every file, so they follow, one session at a time. */
  async function measure(rows) {
    const next = rows.find((row) => isUnchecked(row) && row.participant !== null);
    if (!next || measuring || !list.isConnected) return;
    measuring = true;
    const measured = await call("loss", { session: next.id }).then(() => true, () => false);
    measuring = false;
    if (measured) refresh();
  }

  function row(session) {
    const { id, participant, state, problem, loss } = session;
    const opens = participant !== null;
    const actions = state !== "running" && [
      session.resumable && button("small.primary", "Resume", () => resume(id)),
      opens && [button("small", "Report", () => report(id)), button("small", "Export", () => exportData(id))],
      button("small.danger", "Withdraw", () => withdraw(session).then(() => refresh())),
    ];
    const link = h("a", { href: `#session/${encodeURIComponent(id)}`, title: participant }, h("b", participant));
    const whose = opens
      ? [
          h("td", h(".clip.name", link), h("small.clip", `Session ${session.number} · ${when(session.started)}`)),
          h("td", h(".clip.name", session.protocol ?? "Recording"), session.group != null && h("small", `Group ${session.group}`)),
        ]
      : h("td.wrap", { colSpan: 2 }, id);
    const cells = h(
      "tr",
      whose,
      // Not green before its files have been checked.
      h("td", badge(words(state), state === "finished" && isUnchecked(session) ? "" : TONES[state])),
      h("td.clip", session.planned_pages ? `${session.pages} of ${session.planned_pages}` : "–"),
      h("td", h(session.validation?.passed === false ? "span.bad" : "span", fixed(session.accuracy_deg, 2, "°"))),
      h("td", h(`span.${lossTone(loss)}`, percent(loss))),
      h("td", h(".row", remarks(session))),
      h("td", h(".row.end", actions)),
    );
    return [cells, problem && h("tr.about", h("td.wrap", { colSpan: HEADINGS.length }, h("small", h("span.bad", problem))))];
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
    element: h(".stack", h(".row", h("h1.grow", "Sessions"), mix, search, study), backup.element, problem, card(null, list)),
    news() {
      backup.news();
      if (performance.now() - refreshedAt > REFRESH_MS) refresh();
    },
  };
}

const isUnchecked = ({ state, loss }) => loss === undefined && state !== "running";

const remarks = ({ simulated, unusable_pages, dropped_frames, flagged, notes }) => [
  simulated && badge("Simulated", "info"),
  unusable_pages > 0 && badge(count(unusable_pages, "unusable page"), "warn"),
  flagged > 0 && badge(`${flagged} flagged`, "warn"),
  dropped_frames > 0 && badge(count(dropped_frames, "dropped frame")),
  notes > 0 && badge(count(notes, "note")),
];
