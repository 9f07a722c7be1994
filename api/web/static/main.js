/** Wires the panels to the view and to the monitor's events. */
import { alertsLoader } from "./alerts.js";
import { rows, setToken, takeTokenFromAddress } from "./api.js";
import { draw, picture } from "./chart.js";
import { byId } from "./dom.js";
import { MINUTE } from "./format.js";
import { showHealth, showLocked, showLost } from "./health.js";
import { connect, disconnect } from "./live.js";
import { Loader } from "./loader.js";
import { model, renewSuggestion } from "./model.js";
import { ask, isAsking } from "./prompt.js";
import { startQueryBox } from "./query.js";
import { forgetSpikes, seriesLoader } from "./series.js";
import { refreshStories, storiesLoader } from "./stories.js";
import { startTheme } from "./theme.js";
import { showChoices, showToolbar, startToolbar } from "./toolbar.js";
import { trendingLoader } from "./trending.js";
import { onView } from "./view.js";
import { MOST_LISTED, showWatches } from "./watches.js";

/** The list of watches may be long, so it is fetched only while these two differ. */
const watchList = { announced: 1, fetched: 0 };
let lastCounts = "";

/** @param {AbortSignal} [signal] */
async function loadModel(signal) {
  const { announced } = watchList;
  const needsWatches = announced !== watchList.fetched;
  /** @type {[Stats[], Standing[], Watch[]]} */
  const [[stats], standings, watches] = await Promise.all([
    rows("stats", {}, signal),
    rows("watch/overview", { limit: MOST_LISTED, sparkline: true }, signal),
    needsWatches ? rows("watch/ls", {}, signal) : [],
  ]);
  if (needsWatches) model.watches = new Map(watches.map((watch) => [watch.name, watch]));
  watchList.fetched = announced;
  Object.assign(model, { stats, standings });
  renewSuggestion();
  showWatches();
  showToolbar();
}

/** @param {AbortSignal} signal */
async function followFeed(signal) {
  await loadModel(signal);
  seriesLoader.soon();
  trendingLoader.soon();
  refreshStories();
}

const modelLoader = new Loader(
  1000,
  followFeed,
  (error) => (byId("watches-note").textContent = error.message),
);

function showView() {
  showChoices();
  showToolbar();
  showWatches();
  for (const loader of [seriesLoader, storiesLoader, trendingLoader, alertsLoader]) loader.now();
}

/** @param {string} name @param {any} data */
function heard(name, data) {
  if (name === "health") {
    showHealth(data);
    const counts = `${data.read} ${data.stories}`;
    if (counts === lastCounts) return;
    lastCounts = counts;
  }
  if (name === "watches") watchList.announced++;
  if (name === "alert") alertsLoader.soon();
  if (name === "alert" || name === "refresh") forgetSpikes();
  modelLoader.soon();
}

/** Keeps the page current while the monitor has no event stream to spare. */
const pollLoader = new Loader(
  5000,
  async (signal) => {
    watchList.announced++;
    await followFeed(signal);
    alertsLoader.soon();
    showHealth((await rows("health", {}, signal))[0]);
  },
  showLost,
);

function askForToken() {
  showLocked();
  if (isAsking()) return;
  ask({
    heading: "This monitor needs a token",
    text: "The one that it was started with",
    action: "Connect",
    value: "",
    secret: true,
    async accept(token) {
      setToken(token);
      await rows("health", {});
      connect(listener);
    },
  });
}

/** @type {import("./live.js").Listener} */
const listener = {
  async opened() {
    watchList.announced++;
    forgetSpikes();
    await loadModel();
    showView();
  },
  heard,
  lost: showLost,
  busy: () => pollLoader.soon(),
  locked: askForToken,
};

takeTokenFromAddress();
startTheme(() => draw(picture));
startToolbar();
startQueryBox();
onView(showView);
connect(listener);

// A browser has six connections to a host, so hidden tabs give theirs up and only look for alerts.
document.addEventListener("visibilitychange", () =>
  document.hidden ? disconnect() : connect(listener),
);
setInterval(() => document.hidden && alertsLoader.soon(), MINUTE / 2);
