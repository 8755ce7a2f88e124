// How the rig's backup stands.

import { call } from "../web/api.js";
import { button, h, redrawing } from "../web/dom.js";

const REFRESH_MS = 5000;

export function backupNote() {
  const element = h("div");
  let refreshedAt = -Infinity;

  async function refresh() {
    refreshedAt = Infinity;
    await call("backup").then(draw, () => {}); // if the server has gone, the alarm says so
    refreshedAt = performance.now();
  }

  const draw = redrawing(element, (standing) => {
    if (!standing) return null;
    const { folder, copying, warnings } = standing;
    if (copying) return h(".notice.info", h("span.spinner"), ` Backing up to ${folder}…`);
    const text = warnings.join("\n") || `All sessions are backed up in ${folder}.`;
    const again = button("small", "Back up now", () => call("back-up").then(refresh));
    return h(`.notice.row.${warnings.length ? "warn" : "good"}`, h("span.grow", text), again);
  });
  return { element, news: () => performance.now() - refreshedAt > REFRESH_MS && refresh() };
}
