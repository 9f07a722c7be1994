/** The one dialog. It is busy while its answer is being acted on, and stays open if that fails. */
import { afterRedraw, h, messageOf, redraw } from "./dom.js";

/**
 * @typedef {object} Question
 * @property {string} heading
 * @property {(isBusy: boolean) => Child} body
 * @property {string} [action] The label of the button that accepts. Without it, one only closes.
 * @property {() => Promise<unknown>} [accept] If it resolves to false, the body says what is wrong.
 * @property {() => void} [refused] Called once the body says so.
 * @property {boolean} [isDrastic] Whether accepting destroys something.
 * @property {() => Child} [otherAction] A button apart from those that answer.
 * @property {() => void} [cancel] Called when the user declines.
 * @property {() => void} [closed] Called once it has left the page, for any reason.
 */

/** @type {(Question & {key: number, isBusy: boolean, error: string}) | null} */
let open = null;
/** @type {Question | null} The question that the page last showed. */
let shown = null;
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
  let isDone = false;
  try {
    isDone = (await question.accept?.()) !== false;
  } catch (error) {
    question.error = messageOf(error);
  }
  // A failure is shown even if the user did not wait for it.
  if (!isDone) open ??= question;
  else if (open === question) open = null;
  question.isBusy = false;
  if (!isDone && !question.error) afterRedraw(() => question.refused?.());
  redraw();
}

function decline() {
  const question = open;
  open = null;
  if (!question?.isBusy) question?.cancel?.();
}

/** A busy button is not `disabled`, which would take the focus from it. @param {NonNullable<typeof open>} question */
function buttons({ action, otherAction, isBusy, isDrastic }) {
  const accept = {
    class: isDrastic && "drastic",
    "aria-disabled": isBusy,
    // The second half of a double click may belong to the button that opened this question.
    onclick: (/** @type {MouseEvent} */ event) => event.detail > 1 && event.preventDefault(),
  };
  return h(
    "div.actions",
    {},
    !isBusy && otherAction?.(),
    h(
      "button#dialog-cancel",
      { type: "button", onclick: decline },
      action && !isBusy ? "Cancel" : "Close",
    ),
    action && h("button.primary#dialog-accept", accept, action, isBusy && "…"),
  );
}

/** @param {NonNullable<typeof open>} question */
function form(question) {
  const { key, heading, body, isBusy, error } = question;
  return h(
    "form",
    { key, onsubmit: submit, oninput: () => (question.error = ""), "aria-busy": isBusy },
    h("h2#dialog-heading", {}, heading),
    body(isBusy),
    h("footer", {}, h("p.bad#dialog-error", { role: "alert" }, error), buttons(question)),
  );
}

/** Closing gives the focus back to the page, and opening puts it on the first field. @param {HTMLDialogElement} element */
function follow(element) {
  const previous = shown;
  if (previous === open) return;
  shown = open;
  element.close();
  if (open) element.showModal();
  previous?.closed?.();
}

export function dialog() {
  const attributes = {
    "aria-labelledby": "dialog-heading",
    oncancel: (/** @type {Event} */ event) => {
      // Declining may put another question in its place.
      event.preventDefault();
      decline();
    },
    // A browser does not always let a page keep its dialog open.
    onclose: (/** @type {{target: HTMLDialogElement}} */ { target }) =>
      open && !target.open && target.showModal(),
    after: follow,
  };
  return h("dialog", attributes, open && form(open));
}
