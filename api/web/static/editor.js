/** Saves a watch, or removes one. */
import { rows } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { chosenWatches, showSavedWatch, toggleWatch, watches, watchList } from "./model.js";

const NAME_LENGTH = 32;

/** @param {string} query */
function unusedName(query) {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["watch"];
  const stem = [...words.filter((word) => !["and", "or"].includes(word)).join("-")]
    .slice(0, NAME_LENGTH)
    .join("");
  let name = stem;
  for (let number = 2; watches().has(name); number++) name = `${stem}-${number}`;
  return name;
}

/** @param {string} name @param {string} query */
function confirmRemoval(name, query) {
  ask({
    heading: `Remove ${name}?`,
    action: "Remove",
    body: () => h("p", {}, `Its query is ${query}. Its rows leave Redis; no story is deleted.`),
    async accept() {
      await rows("watch/rm", { name });
      if (chosenWatches().includes(name)) toggleWatch(name);
      await watchList.reload();
    },
  });
}

/** @param {{name?: string, query: string, where: string | null}} watch It exists if it has a name. */
export function editWatch({ name, query, where }) {
  if (name) return confirmRemoval(name, query);
  const fields = { Name: unusedName(query), Query: query };
  const field = (/** @type {keyof fields} */ label) =>
    h(
      "label.field",
      {},
      label,
      h("input", {
        value: fields[label],
        oninput: (event) => (fields[label] = event.target.value),
      }),
    );
  ask({
    heading: "Save as a watch",
    action: "Save",
    body: () => [field("Name"), field("Query")],
    async accept() {
      const name = fields.Name.trim();
      if (watches().has(name)) throw new Error(`There is already a watch named ${name}.`);
      await rows("watch/add", { name, q: fields.Query, where });
      await showSavedWatch(name);
    },
  });
}
