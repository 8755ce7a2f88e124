// Calls to the server. Addresses are relative, so each carries the page's token.

/** A failure is an error with the answer's `status`, if there was one, and any problems of `fields`. */
export async function call(name, values = {}) {
  let response;
  try {
    response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(values) });
  } catch {
    throw new Error("gazelab does not answer; start it again.");
  }
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const { error, fields } = isJson ? await response.json() : { error: await response.text() };
  throw Object.assign(new Error(error), { status: response.status, fields });
}

/** Like `call`, but an answer never arrives if a later call has been made since. */
export function newestOnly(name) {
  let newest = 0;
  return (values) => {
    const own = ++newest;
    return new Promise((resolve, reject) => {
      const ifNewest = (settle) => (result) => own === newest && settle(result);
      call(name, values).then(ifNewest(resolve), ifNewest(reject));
    });
  };
}
