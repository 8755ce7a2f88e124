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

/** Gives the `value` of the choice that was made, or null. Escape and Enter never confirm. */
export function ask(title, body, choices, cancel = "Cancel") {
  return new Promise((resolve) => {
    const choice = ({ label, value = true, kind = "primary" }, autofocus = false) =>
      h(`button.${kind}`, { autofocus, onclick: () => finish(value) }, label);
    const dialog = h(
      "dialog",
      { oncancel: () => finish(null) },
      h("h2", title),
      h(".stack", body),
      h(".row.end", choice({ label: cancel, value: null, kind: "" }, true), choices.map((c) => choice(c))),
    );
    function finish(value) {
      dialog.remove();
      resolve(value);
    }
    document.body.appendChild(dialog).showModal();
  });
}

export const field = (label, input, hint) =>
  h("label.field", h("span", label), input, hint && h("small", hint));

export const card = (title, ...children) => h("section.card", title && h("h2", title), children);

export const table = (headings, rows) =>
  h("table", h("thead", h("tr", headings.map((text) => h("th", text)))), h("tbody", rows));
