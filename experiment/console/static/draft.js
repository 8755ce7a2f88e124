// What has been entered for the next session. The tab keeps it until that session has begun.

export const draft = () => JSON.parse(sessionStorage.draft ?? "{}");

export function keepDraft(values) {
  sessionStorage.draft = JSON.stringify({ ...draft(), ...values });
}

/** Whether the session of this tab's draft has just begun, which uses the draft up. */
export function draftHasBegun({ launch }) {
  const begun = Boolean(launch?.begun) && launch.key === draft().launch;
  if (begun) sessionStorage.removeItem("draft");
  return begun;
}
