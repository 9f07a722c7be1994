/** Light or dark: as the system is, until the user chooses. */
import { h, redraw } from "./dom.js";

const KEY = "tidings-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const { dataset } = document.documentElement;

function apply() {
  dataset.theme = localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
}

function toggle() {
  const toDark = dataset.theme !== "dark";
  if (toDark === system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, toDark ? "dark" : "light");
  apply();
}

export function themeButton() {
  const label = "Switch between light and dark";
  return h("button.plain#theme", { "aria-label": label, title: label, onclick: toggle }, "◐");
}

system.onchange = () => {
  apply();
  redraw();
};
apply();
