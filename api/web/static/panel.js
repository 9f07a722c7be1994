/** What all panels share: the card, the signs of loading and failure, and ways to move about. */
import { isMistake } from "./api.js";
import { afterRedraw, h, messageOf, span } from "./dom.js";
import { connection } from "./live.js";
import { queryCheck } from "./model.js";

/** @typedef {import("./resource.js").Resource<any, any>} Resource */

/** A panel is out of view if less than this much of it lies above the window's lower edge. */
const VISIBLE_PIXELS = 150;

/** @param {Resource} resource */
function retryButton(resource) {
  const onclick = () => resource.reload();
  return (
    connection.state === "connected" && h("button.retry", { type: "button", onclick }, "Retry")
  );
}

/** Says why a request failed, and offers to send it again. @param {Resource} resource */
export function status(resource, subject = "this") {
  const { error } = resource;
  if (!error) return null;
  if (!isMistake(error)) {
    const text = span("", `Could not load ${subject}: ${messageOf(error)}. Trying again…`);
    return h("p.failure", { role: "status" }, text, retryButton(resource));
  }
  // The query box points at its own mistakes, and the panels need not repeat them at every key.
  if (queryCheck.isStale && (queryCheck.isLoading || isMistake(queryCheck.error))) return null;
  return h("p.failure", { role: "status" }, messageOf(error));
}

/**
 * A card, whose heading and body are dimmed while they answer an earlier request.
 * @param {object} parts
 * @param {string} parts.id
 * @param {string} parts.title
 * @param {string} [parts.subtitle]
 * @param {Resource} [parts.resource]
 * @param {string} [parts.subject] What is being loaded, for the message of a failure.
 * @param {Child} [parts.actions] Buttons beside the heading.
 * @param {Child} [parts.controls] They follow the view at once, so they are never dimmed.
 * @param {Child[]} body
 */
export function panel({ id, title, subtitle, resource, subject, actions, controls }, ...body) {
  const isStale = Boolean(resource && (resource.isStale || !resource.answer));
  const isLoading = isStale && !resource?.error;
  return h(
    `section.card#${id}-panel`,
    { class: isStale && "stale", "aria-labelledby": `${id}-heading`, "aria-busy": isLoading },
    h(
      "div.heading",
      {},
      h(`h2#${id}-heading`, {}, title),
      h(`span.muted.subtitle#${id}-span`, {}, subtitle),
      resource && isLoading && span("muted.loading", "Loading…", retryButton(resource)),
      h("div.actions", {}, actions),
    ),
    controls,
    resource && status(resource, subject),
    h("div.body", {}, ...body),
  );
}

/** @param {Child[]} text */
export function note(...text) {
  return h("p.note", {}, ...text);
}

/** A query with the place of its mistake marked. @param {string} text @param {number} [column] */
export function quotation(text, column) {
  if (!column) return null;
  const characters = [...text];
  const [before, after] = [characters.slice(0, column - 1), characters.slice(column)];
  const culprit = h("mark", {}, characters[column - 1] ?? " ");
  return h("code.quotation", {}, before.join(""), culprit, after.join(""));
}

/** The colour of a line. @param {Line} line */
export function dot(line) {
  return span(`dot.line-${line.colour}`);
}

/** Scrolls to a panel that an action has changed, if it is out of view. @param {string} id */
export function reveal(id) {
  afterRedraw(() => {
    const element = document.getElementById(`${id}-panel`);
    if (!element) return;
    const { top } = element.getBoundingClientRect();
    if (top < 0) element.scrollIntoView();
    // Half the window is left to what lies above, which is usually what was clicked.
    else if (top > innerHeight - VISIBLE_PIXELS) scrollBy(0, top - innerHeight / 2);
  });
}

/** @type {WeakMap<Element, Element | null>} The item of each list that last had the focus. */
const lastFocused = new WeakMap();

/** The attributes of a long list of buttons: Tab stops at one item, and arrows reach the others. */
export const arrowKeyList = {
  after(/** @type {HTMLElement} */ list) {
    const last = lastFocused.get(list);
    const stop = last?.isConnected ? last : list.firstElementChild;
    for (const button of list.querySelectorAll("button"))
      button.tabIndex = stop?.contains(button) ? 0 : -1;
  },
  onfocusin(/** @type {{currentTarget: Element, target: Element}} */ { currentTarget, target }) {
    lastFocused.set(currentTarget, target.closest("li"));
  },
  onkeydown(/** @type {KeyboardEvent} */ event) {
    const item = /** @type {Element} */ (event.target).closest("li");
    const next = {
      ArrowUp: item?.previousElementSibling,
      ArrowDown: item?.nextElementSibling,
      Home: item?.parentElement?.firstElementChild,
      End: item?.parentElement?.lastElementChild,
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next.querySelector("button")?.focus();
  },
};
