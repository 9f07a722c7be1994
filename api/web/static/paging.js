/** How much of a list is shown. "Show more" lengthens it, until the list is about something else. */
import { h } from "./dom.js";

export class Paging {
  #subject = "";
  #pages = 1;
  #size;

  /** @param {number} size */
  constructor(size) {
    this.#size = size;
  }

  /** @param {unknown} subject Anything that JSON can hold. */
  limit(subject) {
    const text = JSON.stringify(subject);
    if (text !== this.#subject) this.#pages = 1;
    this.#subject = text;
    return this.#pages * this.#size;
  }

  button(label = "Show more") {
    return h("button.more", { onclick: () => this.#pages++ }, label);
  }
}
