/** Lays the panels out. The page is a function of the view, and of what the monitor has answered. */
import { alertsPanel } from "./alerts.js";
import { dialog } from "./dialog.js";
import { h, mount, span } from "./dom.js";
import { ingestPanel } from "./ingest.js";
import { connection } from "./live.js";
import { currentScope, stats, statsResource, updateModel } from "./model.js";
import { panel, reveal } from "./panel.js";
import { queryBox } from "./query.js";
import { chartPanel } from "./series.js";
import { storiesPanel } from "./stories.js";
import { storylinesPanel } from "./storylines.js";
import { themeButton } from "./theme.js";
import { askForToken, connect } from "./token.js";
import { trendingPanel } from "./trending.js";
import { watchesPanel } from "./watches.js";
import { welcomePanel } from "./welcome.js";

let wasLocked = false;

function badge() {
  const { state, health } = connection;
  const [kind, text] = {
    connecting: ["warn", "Connecting"],
    lost: ["bad", "Disconnected"],
    locked: ["bad", "Locked"],
    connected: health?.ready ? ["good", "Live"] : ["warn", "Catching up"],
  }[state];
  const isTroubled = state === "connected" && health?.problems.length;
  const attributes = { role: "status", class: isTroubled ? "warn" : kind };
  return h("span#connection", attributes, isTroubled ? "Trouble" : text);
}

/** An outage is told at the top of the page, wherever the Ingest panel lies. @returns {Child} */
function trouble() {
  const { state, refusal, health } = connection;
  if (state === "locked")
    return ["This monitor needs a token.", h("button", { onclick: askForToken }, "Enter it")];
  if (state === "lost" && refusal) return `The monitor refuses this page: ${refusal}`;
  if (state === "lost")
    return "The monitor does not answer, so these figures may be old. Trying again…";
  const [first, ...others] = health?.problems ?? [];
  const label = others.length ? `${others.length} more` : "Details";
  return first && [span("clip", first), h("button", { onclick: () => reveal("ingest") }, label)];
}

function header() {
  const icon = h("img", { src: "icon.svg", alt: "", width: 28, height: 28 });
  const problem = trouble();
  const kind = connection.state === "connected" && "mild";
  return h(
    "header",
    {},
    h(
      "div.bar",
      {},
      h("h1", {}, h("a", { href: "./" }, icon, "Tidings")),
      queryBox(),
      badge(),
      themeButton(),
    ),
    problem && h("p#banner", { role: "alert", class: kind }, problem),
  );
}

/** @param {Scope | null} scope */
function centre(scope) {
  if (scope) return [chartPanel(scope), storylinesPanel(scope), storiesPanel(scope)];
  return stats() ? welcomePanel() : panel({ id: "chart", title: "Chart", resource: statsResource });
}

function panels() {
  const scope = currentScope();
  return h(
    "main",
    {},
    watchesPanel(scope),
    h("div.column#centre", {}, centre(scope)),
    h("div.column#side", {}, alertsPanel(), scope && trendingPanel(scope), ingestPanel()),
  );
}

mount(() => {
  const isLocked = connection.state === "locked";
  if (isLocked && !wasLocked) askForToken();
  wasLocked = isLocked;
  // The panels ask for nothing until it is known that the monitor does not turn the page away.
  const mayAsk = connection.health !== null || (connection.state === "lost" && !connection.refusal);
  if (mayAsk) updateModel();
  return [header(), mayAsk && panels(), dialog()];
});
connect();
