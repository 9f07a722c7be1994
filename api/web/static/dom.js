/** Builds elements. Strings always become text nodes, so no story can become markup. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {(Node | string)[]} children */
export function span(className, ...children) {
  return make("span", { className }, ...children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function control(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Gives an element the colour of a line, or takes it away.
 * @template {HTMLElement} Tinted
 * @param {Tinted} element
 * @param {Line | undefined} line
 */
export function tint(element, line) {
  element.style.setProperty("--line", line ? `var(--line-${line.colour})` : null);
  return element;
}

/**
 * Replaces a list's items, unless they are the same, and keeps the keyboard's place in it.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} items
 */
export function fill(list, items) {
  const same = (/** @type {Node} */ item, /** @type {number} */ i) =>
    item.isEqualNode(list.children[i]);
  if (items.length === list.children.length && items.every(same)) return;
  const stops = () => [...list.querySelectorAll("a, button")];
  const place = stops().findIndex((stop) => stop === document.activeElement);
  list.replaceChildren(...items);
  const heir = stops()[Math.min(place, stops().length - 1)];
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
