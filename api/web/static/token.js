/** Gets the monitor's token from the address or from the user. */
import { useToken } from "./api.js";
import { ask, dismiss } from "./dialog.js";
import { h } from "./dom.js";
import { poll } from "./live.js";

const HEADING = "This monitor needs a token";

/** Each reading of the text is tried, since a token may itself hold % or quotes. @param {string} text */
async function unlock(text) {
  const decoded = text.replace(/(%[\da-f]{2})+/gi, (bytes) =>
    new TextDecoder().decode(
      Uint8Array.from(bytes.split("%").slice(1), (hex) => parseInt(hex, 16)),
    ),
  );
  const unquoted = decoded.replace(/^["'“”„‘’«»]+|["'“”„‘’«»]+$/g, "");
  let failure;
  for (const token of new Set([text, decoded, unquoted]))
    try {
      await useToken(token);
      return await poll();
    } catch (error) {
      failure = error;
    }
  throw failure;
}

export function askForToken() {
  let text = "";
  const field = { type: "password", autocomplete: "off", required: true, autofocus: true };
  ask({
    heading: HEADING,
    action: "Connect",
    body: () =>
      h(
        "label.field",
        {},
        "The one that it was started with",
        h("input#token", { ...field, oninput: (event) => (text = event.target.value) }),
      ),
    accept: () => unlock(text.trim()),
  });
}

/** Moves a token out of the address, which people copy and share. Then connects. */
export async function connect() {
  const [, token] = /^#token=(.+)/.exec(location.hash) ?? [];
  if (!token) return poll();
  history.replaceState(null, "", location.pathname + location.search);
  await unlock(token).then(() => dismiss(HEADING), poll);
}

addEventListener("hashchange", connect);
