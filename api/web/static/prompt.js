/** The one dialog: it asks for a value or for consent, and stays open while the answer fails. */
import { byId, control, messageOf } from "./dom.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("prompt"));
const form = /** @type {HTMLFormElement} */ (dialog.firstElementChild);
const field = control("prompt-value");

/**
 * @param {object} question
 * @param {string} question.heading
 * @param {string} question.text
 * @param {string} question.action The label of the button that accepts.
 * @param {string} [question.value] Without it there is nothing to type.
 * @param {boolean} [question.secret]
 * @param {(value: string) => Promise<unknown>} question.accept
 */
export function ask({ heading, text, action, value, secret, accept }) {
  byId("prompt-heading").textContent = heading;
  byId("prompt-text").textContent = text;
  byId("prompt-accept").textContent = action;
  byId("prompt-error").textContent = "";
  field.hidden = value === undefined;
  field.type = secret ? "password" : "text";
  field.value = value ?? "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await accept(field.value.trim());
      dialog.close();
    } catch (error) {
      byId("prompt-error").textContent = messageOf(error);
    }
  };
  if (!dialog.open) dialog.showModal();
  field.select();
}

export function isAsking() {
  return dialog.open;
}

byId("prompt-cancel").onclick = () => dialog.close();
