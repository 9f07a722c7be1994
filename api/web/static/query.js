/** The query box: it draws as the user types, and points at mistakes. */
import { ApiError, isMistake } from "./api.js";
import { SECOND } from "./calendar.js";
import { ask } from "./dialog.js";
import { byId, h, redraw, span } from "./dom.js";
import { editWatch } from "./editor.js";
import { pageFilter, queryCheck } from "./model.js";
import { quotation } from "./panel.js";
import { change, newQuery, view } from "./view.js";

const TYPING_PAUSE = 200;
/** After so long without a key, a query is finished, and Back will stop at it. */
const FINISHING_PAUSE = 2 * SECOND;

const SYNTAX = [
  ["oil price", "Both words, in any case"],
  ["oil OR gas -olive", "Either; a minus leaves out"],
  ['"rate cut"', "A phrase"],
  ["bank* *ism", "Words of that shape"],
  ["(fed OR ecb) NEAR/3 cut", "At most three words apart"],
  ["zelensky~1 stem:rising", "Other spellings; other endings"],
  ["=US", "Exactly as spelled"],
  ["title:x source:Reuters", "One field"],
  ["tesla tone:neg", "Negative mentions"],
];

let text = "";
/** The query that the text was last made to agree with. */
let shownQuery = "";
/** @type {View | null} The view of a query that is still being typed, which the next replaces. */
let draft = null;
let lastKey = 0;
let timer = 0;

function queryError() {
  const { error } = queryCheck;
  return error instanceof ApiError && isMistake(error) ? error : null;
}

function submit() {
  clearTimeout(timer);
  const query = text.trim();
  if (query === view.query) return;
  shownQuery = query;
  change(newQuery(query), draft === view || queryError() !== null);
  draft = view;
}

/** @param {Event} event */
function finish(event) {
  event.preventDefault();
  submit();
  draft = null;
}

/** Typing over the whole text begins another query. @param {FieldEvent} event */
function beforeInput({ target }) {
  if (text && target.selectionStart === 0 && target.selectionEnd === text.length) draft = null;
}

/** @param {FieldEvent & {isComposing?: boolean}} event */
function input({ target, timeStamp, isComposing }) {
  if (timeStamp - lastKey > FINISHING_PAUSE) draft = null;
  lastKey = timeStamp;
  text = target.value;
  clearTimeout(timer);
  if (!isComposing) timer = setTimeout(submit, TYPING_PAUSE);
}

/** @param {ApiError} error */
function explanation({ message, column }) {
  const place = quotation(view.query, column);
  return h("div#query-error", { role: "alert" }, place, h("p.bad", {}, message));
}

function showSyntax() {
  const entries = SYNTAX.map(([query, meaning]) => [h("dt", {}, query), h("dd", {}, meaning)]);
  ask({ heading: "Queries", body: () => h("dl#syntax", {}, entries) });
}

/** @param {Event} event */
function save(event) {
  finish(event);
  editWatch({ query: view.query, where: pageFilter() });
}

export function queryBox() {
  if (view.query !== shownQuery) text = shownQuery = view.query;
  const error = queryError();
  const help = { type: "button", "aria-label": "Query syntax", title: "Query syntax" };
  const cannotSave = !text.trim() || error !== null;
  return h(
    "form#ask",
    { role: "search", onsubmit: finish },
    h("input#query", {
      type: "search",
      value: text,
      placeholder: 'Try "rate cut" OR inflation',
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      "aria-label": "Query",
      "aria-invalid": error !== null,
      "aria-describedby": error && "query-error",
      onbeforeinput: beforeInput,
      oninput: input,
      oncompositionend: input,
    }),
    h("button.plain#show-syntax", { ...help, onclick: showSyntax }, "?"),
    h(
      "button.primary#save",
      { type: "button", disabled: cannotSave, onclick: save },
      "Save",
      span("desktop", " as watch"),
    ),
    error && explanation(error),
  );
}

addEventListener("keydown", (event) => {
  const isTyping = /** @type {Element} */ (event.target).matches("input, textarea, dialog *");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const box = /** @type {HTMLInputElement} */ (byId("query"));
  box.focus();
  box.select();
});

// Back abandons what has been typed but not yet drawn.
addEventListener("popstate", () => {
  clearTimeout(timer);
  text = view.query;
  redraw();
});
