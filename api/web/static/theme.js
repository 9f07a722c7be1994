/** Light or dark: as the system is, until the user chooses. */
import { byId } from "./dom.js";

const KEY = "tidings-theme";

/** @param {() => void} changed */
export function startTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const apply = () => {
    dataset.theme = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
    changed();
  };
  system.onchange = apply;
  byId("theme").onclick = () => {
    const toDark = dataset.theme !== "dark";
    if (toDark === system.matches) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, toDark ? "dark" : "light");
    apply();
  };
  apply();
}
