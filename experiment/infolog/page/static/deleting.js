// Deleting, which always asks first. Each function gives whether anything was deleted.

import { call } from "../web/api.js";
import { ask, field, h, toast } from "../web/dom.js";
import { count, thumb, whenOf } from "./parts.js";

async function confirmAndDelete(which, shown) {
  const plan = await call("plan_deletion", { which });
  if (!plan.logged && !plan.others) {
    toast("No picture was taken in that time.", "warn");
    return false;
  }
  const pictures = count(plan.logged + plan.others, "picture");
  const effects = [
    plan.logged && `${count(plan.logged, "screenshot")} will leave the log and the index, with the text and gaze. This cannot be undone.`,
    plan.others && `${count(plan.others, "picture")} will leave the index only. The files are yours to delete.`,
    plan.alike && `${count(plan.alike, "near-identical picture")} will remain.`,
  ].filter(Boolean);
  const choice = { label: `Delete ${pictures}`, kind: "danger" };
  if (!(await ask(`Delete ${pictures}?`, [shown, effects.map((text) => h("p", text))], [choice]))) return false;
  await call("delete", { which, seal: plan.seal });
  toast(`Deleted ${pictures}.`);
  return true;
}

export const deletePicture = (item) =>
  confirmAndDelete({ key: item.key }, [h(".doomed", { inert: true }, thumb(item)), h("b", whenOf(item))]);

export async function deleteRange() {
  const [start, end] = [0, 1].map(() => h("input", { type: "datetime-local" }));
  const fields = h(".fields", field("From", start), field("To, including that minute", end));
  while (await ask("Delete a time range", fields, [{ label: "Next" }])) {
    if (start.value && start.value <= end.value) {
      const range = { start: start.value, end: `${end.value}:59.999999` };
      return confirmAndDelete(range, h("b", `From ${start.value} to ${end.value}`.replaceAll("T", " ")));
    }
    toast("Give both dates with their times, the earlier first.", "warn");
  }
  return false;
}
