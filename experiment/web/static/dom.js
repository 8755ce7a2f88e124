// Builds elements, dialogs and messages. Strings always become text, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("button.primary", { onclick }, "Start")`. The properties are optional; null is left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...present(children));
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined) continue;
    if (name === "style") Object.assign(element.style, value);
    else if (name === "list" || name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Redraws only when `data` has changed, so that a button is not replaced in mid-click. */
export function redrawing(element, draw) {
  let drawn;
  return (data) => {
    const key = JSON.stringify(data);
    if (key !== drawn) fill(element, draw(data));
    drawn = key;
  };
}

export function toast(text, kind = "good") {
  const stack = document.querySelector(".toasts") ?? document.body.appendChild(h(".toasts", { popover: "manual" }));
  const message = h(`.notice.${kind}`, { role: "status", onclick: () => message.remove() }, text);
  stack.append(message);
  stack.hidePopover();
  stack.showPopover(); // anew, so that it is above any dialog
  setTimeout(() => message.remove(), kind === "good" ? 3000 : 12000);
}

/** A button that ignores clicks while `work` runs, and says so if it fails. */
export function button(classes, label, work, properties = {}) {
  const element = h(`button.${classes}`, { type: "button", ...properties }, label);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      toast(error.message, "bad");
    } finally {
      element.ariaBusy = null;
    }
  };
  return element;
}

function openDialog(title, body, buttons, cancel, finished) {
  const leave = h("button", { autofocus: true, onclick: () => finish(null) }, cancel);
  const dialog = h("dialog", { onclose: () => finish(null) }, h("h2", title), h(".stack", body), h(".row.end", leave, buttons));
  function finish(value) {
    dialog.remove();
    finished(value);
  }
  document.body.appendChild(dialog).showModal();
  return finish;
}

/** Gives the `value` of the choice that was made, or null. Escape and Enter never confirm. */
export function ask(title, body, choices, cancel = "Cancel") {
  return new Promise((resolve) => {
    const choice = ({ label, value = true, kind = "primary" }) => h(`button.${kind}`, { onclick: () => finish(value) }, label);
    const finish = openDialog(title, body, choices.map(choice), cancel, resolve);
  });
}

/** A form in a dialog, which stays open until `work` has succeeded. Gives whether it has. */
export function askFor(title, body, label, work, options) {
  return new Promise((resolve) => {
    const { element, submit } = form(body, label, async () => {
      await work();
      finish(true);
    }, options);
    const finish = openDialog(title, element, submit, "Cancel", resolve);
    element.querySelector("input, select")?.focus();
  });
}

export const field = (label, input, hint) =>
  h(".field", h("label", h("span", label), input), h("span.bad.problem", { role: "alert" }), hint && h("small", hint));

/** Fields, and a button that does `work`, as does Enter in one of them. If that fails, the form says why. */
export function form(body, label, work, { classes = "primary", byEnter = true } = {}) {
  const general = h(".notice.bad.problem", { role: "alert" });
  const element = h(".stack", body, general);
  const submit = button(classes, label, async () => {
    explain({});
    await work().catch((error) => explain(error)?.focus());
  });
  element.onkeydown = (event) => {
    if (byEnter && isEnter(event) && event.target.matches(".field input")) submit.click();
  };

  /** Puts the problem of each of `fields` at the input of that name, and gives the first such input. */
  function explain({ message, fields = {} }) {
    const inputs = [...element.querySelectorAll(".field [name]")];
    const labels = new Map(inputs.map((input) => [input.name, input.closest("label").firstChild.textContent]));
    for (const input of inputs) {
      const problem = Object.hasOwn(fields, input.name) && byLabels(input.name, fields[input.name], labels);
      input.ariaInvalid = String(Boolean(problem));
      fill(input.closest(".field").querySelector(".problem"), problem);
      if (problem) input.closest("details")?.setAttribute("open", "");
    }
    const placed = Object.keys(fields).length > 0 && Object.keys(fields).every((name) => labels.has(name));
    fill(general, !placed && message);
    return element.querySelector("[aria-invalid=true]");
  }
  return { element, submit, explain };
}

/** The server knows values by their names, and people by their labels. */
function byLabels(name, problem, labels) {
  const rest = problem.startsWith(name) ? problem.slice(name.length) : `: ${problem}`;
  return labels.get(name) + rest.replace(/\w+_\w+/g, (other) => labels.get(other) ?? other);
}

export const isEnter = (event) => event.key === "Enter" && !event.isComposing;
export const isTyping = (event) => event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");

/** Passes on the keys that are meant for the page, and not for a field, a dialog or the browser. */
export function onPageKey(handle) {
  addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.altKey || event.metaKey;
    if (event.repeat || isShortcut || isTyping(event) || document.querySelector("dialog")) return;
    // The digit row counts on any layout, also where it needs Shift.
    handle(event.code.match(/^Digit(\d)$/)?.[1] ?? event.key, event);
  });
}

export const card = (title, ...children) => h("section.card", title && h("h2", title), children);

export const table = (headings, rows) =>
  h("table", h("thead", h("tr", headings.map((text) => h("th", text)))), h("tbody", rows));
