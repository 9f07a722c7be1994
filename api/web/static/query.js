/** The query box: it draws as the user types, points at mistakes, and saves a watch. */
import { rows } from "./api.js";
import { byId, control, make } from "./dom.js";
import { chosenWatches, model } from "./model.js";
import { ask } from "./prompt.js";
import { change, onView, view } from "./view.js";

const TYPING_PAUSE = 150;
const NAME_LENGTH = 32;

const box = control("query");
let timer = 0;

/** @param {import("./api.js").ApiError | null} error */
export function showQueryError(error) {
  const place = byId("query-error");
  place.hidden = !error;
  box.ariaInvalid = String(Boolean(error));
  control("save").disabled = Boolean(error) || !view.query;
  if (!error) return;
  const message = make("p", { className: "bad" }, error.message);
  if (!error.column) return place.replaceChildren(message);
  const characters = [...view.query];
  const before = characters.slice(0, error.column - 1).join("");
  const after = characters.slice(error.column).join("");
  const culprit = make("mark", {}, characters[error.column - 1] ?? " ");
  place.replaceChildren(make("code", {}, before, culprit, after), message);
}

/** A new query opens on its whole history; an edit keeps the range. */
function submit() {
  clearTimeout(timer);
  const query = box.value.trim();
  if (query === view.query) return;
  const isEdit = Boolean(view.query && query);
  change(isEdit ? { query, point: null } : { query, point: null, range: "", zoom: null }, isEdit);
}

function unusedName() {
  const words = view.query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["watch"];
  const stem = [...words.filter((word) => !["and", "or"].includes(word)).join("-")]
    .slice(0, NAME_LENGTH)
    .join("");
  let name = stem;
  for (let number = 2; model.watches.has(name); number++) name = `${stem}-${number}`;
  return name;
}

function save() {
  submit();
  const { query } = view;
  ask({
    heading: "Save as a watch",
    text: `A name for ${query}`,
    action: "Save",
    value: unusedName(),
    async accept(name) {
      if (model.watches.has(name)) throw new Error(`There is already a watch named ${name}.`);
      const [watch] = /** @type {Watch[]} */ (await rows("watch/add", { name, q: query }));
      model.watches.set(watch.name, watch);
      change({
        watches: [...chosenWatches(), watch.name],
        query: "",
        point: null,
        range: view.range || "all",
      });
    },
  });
}

export function startQueryBox() {
  const syntax = /** @type {HTMLDialogElement} */ (byId("syntax"));
  byId("show-syntax").onclick = () => syntax.showModal();
  byId("close-syntax").onclick = () => syntax.close();
  byId("save").onclick = save;
  byId("ask").onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(submit, TYPING_PAUSE);
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    box.select();
  });
  box.value = view.query;
  onView(() => {
    if (box.value.trim() !== view.query) box.value = view.query;
    if (!view.query) showQueryError(null);
  });
}
