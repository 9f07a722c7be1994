/** The dialog in which a watch is made, changed or removed. */
import { rows } from "./api.js";
import { ask } from "./dialog.js";
import { byId, h } from "./dom.js";
import { Draft } from "./draft.js";
import { alertFields, definitionFields } from "./fields.js";
import { connection } from "./live.js";
import { chosenWatches, showSavedWatch, watches, watchList } from "./model.js";
import { Preview } from "./preview.js";
import { change, view } from "./view.js";

/** Takes a name that has gone out of the view, without a step in the history. @param {string} name */
function forget(name) {
  if (!view.watches?.includes(name)) return;
  const line = view.line === name ? "" : view.line;
  change({ watches: chosenWatches().filter((other) => other !== name), line }, true);
}

/** The button that opened the editor may have gone with its watch. */
function keepFocusInPage() {
  if (document.activeElement === document.body) byId("new-watch").focus({ preventScroll: true });
}

/** @param {string} name */
async function remove(name) {
  const failure = await rows("watch/rm", { name }).then(
    () => null,
    (error) => error,
  );
  // It is no failure if only the reply was lost, or if someone else was quicker.
  await watchList.reload();
  if (failure && watches().has(name)) throw failure;
  forget(name);
}

/** @param {Draft} draft @param {Watch} stored */
function confirmRemoval(draft, { name, query }) {
  const rowsLeave = connection.health?.redis ? ", and its rows will leave Redis" : "";
  const effect = `It will raise no more alerts${rowsLeave}. No story is deleted.`;
  ask({
    heading: `Remove “${name}”?`,
    action: "Remove",
    isDrastic: true,
    body: () => [h("p", {}, effect), h("p.muted", {}, "Its query:"), h("code.query", {}, query)],
    accept: () => remove(name),
    cancel: () => open(draft),
    closed: keepFocusInPage,
  });
}

/** @param {Draft} draft */
async function save(draft) {
  const { original } = draft;
  const { name } = draft.watch;
  if (!(await draft.save())) return false;
  await showSavedWatch(name);
  if (original && !watches().has(original.name)) forget(original.name);
  return true;
}

/** Says so if someone else has changed or removed the watch. @param {Draft} draft */
function interference(draft) {
  const { original, stored } = draft;
  /** @param {string} text @param {Child[]} buttons */
  const notice = (text, ...buttons) =>
    h("p.notice#edit-notice", { role: "alert" }, h("span", {}, text), buttons);
  if (original && !stored)
    return notice(
      "This watch has just been removed or renamed elsewhere. Saving will add it again.",
    );
  if (!stored || !draft.clashes) return null;
  const keep = () => {
    draft.original = stored;
    byId("dialog-accept").focus();
  };
  return notice(
    "This watch has just been changed elsewhere. Choose a version before you save.",
    h("button#edit-theirs", { type: "button", onclick: () => editWatch(stored) }, "Load theirs"),
    h("button#edit-mine", { type: "button", onclick: keep }, "Keep mine"),
  );
}

/** @param {Draft} draft */
function open(draft) {
  const preview = new Preview();
  /** @type {Child} */
  let body = null;
  ask({
    heading: draft.original ? `Edit “${draft.original.name}”` : "New watch",
    action: "Save",
    // While it is being saved the draft would seem to clash with its own watch, so it stands still.
    body(isBusy) {
      if (isBusy && body) return body;
      draft.check();
      const fields = h("div.fields", {}, definitionFields(draft), alertFields(draft));
      return (body = [interference(draft), h("div#editor", {}, fields, preview.describe(draft))]);
    },
    otherAction() {
      const { stored } = draft;
      const onclick = () => stored && confirmRemoval(draft, stored);
      return stored && h("button#edit-remove", { type: "button", onclick }, "Remove…");
    },
    accept: () => save(draft),
    refused: () => byId(`edit-${draft.faultyField ?? "mine"}`)?.focus(),
    closed() {
      draft.close();
      preview.close();
      keepFocusInPage();
    },
  });
}

/** @param {Partial<Watch>} watch It exists if it has a name. */
export function editWatch(watch) {
  open(new Draft(watch));
}
