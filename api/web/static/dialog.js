/** The one dialog. It is busy while its answer is being acted on, and stays open if that fails. */
import { h, messageOf, redraw } from "./dom.js";

/**
 * @typedef {object} Question
 * @property {string} heading
 * @property {() => Child} body
 * @property {string} [action] The label of the button that accepts. Without it, one only closes.
 * @property {() => Promise<unknown>} [accept]
 * @property {boolean} [wide]
 */

/** @type {(Question & {key: number, isBusy: boolean, error: string}) | null} */
let open = null;
let asked = 0;

/** It replaces any question that is open. @param {Question} question */
export function ask(question) {
  open = { ...question, key: ++asked, isBusy: false, error: "" };
  redraw();
}

/** Closes the dialog if it has this heading. @param {string} heading */
export function dismiss(heading) {
  if (open?.heading === heading) open = null;
  redraw();
}

/** @param {Event} event */
async function submit(event) {
  event.preventDefault();
  const question = open;
  if (!question || question.isBusy) return;
  Object.assign(question, { isBusy: true, error: "" });
  try {
    await question.accept?.();
    if (open === question) open = null;
  } catch (error) {
    question.error = messageOf(error);
  }
  question.isBusy = false;
  redraw();
}

/** @param {NonNullable<typeof open>} question */
function form({ key, heading, body, action, isBusy, error }) {
  const cancel = { type: "button", onclick: () => (open = null) };
  return h(
    "form",
    { key, onsubmit: submit, oninput: () => open && (open.error = ""), "aria-busy": isBusy },
    h("h2#dialog-heading", {}, heading),
    body(),
    h("p.bad#dialog-error", { role: "alert" }, error),
    h(
      "div.actions",
      {},
      h("button#dialog-cancel", cancel, action ? "Cancel" : "Close"),
      action && h("button.primary#dialog-accept", { disabled: isBusy }, action, isBusy && "…"),
    ),
  );
}

export function dialog() {
  const attributes = {
    class: open?.wide && "wide",
    "aria-labelledby": "dialog-heading",
    oncancel: () => (open = null),
    after: (/** @type {HTMLDialogElement} */ element) =>
      open ? element.open || element.showModal() : element.close(),
  };
  return h("dialog", attributes, open && form(open));
}
