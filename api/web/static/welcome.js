/** What a monitor without stories shows in place of the chart: what it is waiting for, and how to feed it. */
import { hasToken } from "./api.js";
import { h, redraw } from "./dom.js";
import { count, plural } from "./format.js";
import { rejections } from "./ingest.js";
import { connection } from "./live.js";
import { note, panel } from "./panel.js";

const OPENED_AT = new Date().toISOString().replace(/\.\d+/, "");

let copied = "";

/** @param {string} text */
const quoted = (text) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** @param {Health} health */
function kafkaState({ kafka, partitions }) {
  if (kafka === "connecting") return h("li", {}, "The monitor is connecting to Kafka.");
  if (kafka === "held_up")
    return h("li.bad", {}, "Kafka cannot be read. The Ingest panel says why.");
  const topics = [...new Set(partitions.map(({ topic }) => topic))].join(", ");
  return (
    kafka &&
    h(
      "li",
      {},
      `The monitor is reading Kafka${topics && ` (${topics})`}, and waits for the first story.`,
    )
  );
}

/** What the monitor has been told to read, and what has come of it. @param {Health} health */
function sourceStates(health) {
  const { feeds } = health;
  const failing = feeds.filter(({ error }) => error).length;
  const reasons = rejections()
    .map(({ reason, number }) => `${reason}: ${count(number)}`)
    .join(". ");
  const polling = `The monitor is polling ${plural(feeds.length, "feed", "feeds")}`;
  return [
    kafkaState(health),
    feeds.length > 0 &&
      (failing
        ? h("li.bad", {}, `${polling}, with ${count(failing)} failing. The Ingest panel says why.`)
        : h("li", {}, `${polling}, and waits for the first story.`)),
    reasons && h("li.bad", {}, `Records have come, but were rejected. ${reasons}.`),
  ].filter(Boolean);
}

/** Browsers offer the clipboard only on localhost and over HTTPS. @param {string} command @param {string} title */
function copyButton(command, title) {
  const onclick = async () => {
    copied = await navigator.clipboard.writeText(command).then(
      () => command,
      () => "",
    );
    redraw();
  };
  const attributes = {
    onclick,
    onblur: () => (copied = ""),
    "aria-label": `Copy the command: ${title}`,
  };
  return navigator.clipboard && h("button", attributes, copied === command ? "Copied" : "Copy");
}

/** @param {string} title @param {string} explanation @param {string} command */
function way(title, explanation, command) {
  return h(
    "li",
    {},
    h("h3", {}, title),
    h("p.muted", {}, explanation),
    h("div.command", {}, h("code", {}, command), copyButton(command, title)),
  );
}

function ways() {
  const address = new URL(".", location.href).href.replace(/\/$/, "");
  const story = JSON.stringify({
    time: OPENED_AT,
    source: "Wire",
    title: "Fed hints at a rate cut",
  });
  const header = hasToken() ? ' -H "Authorization: Bearer $TIDINGS_TOKEN"' : "";
  const token = hasToken() ? " Set TIDINGS_TOKEN to the monitor's token first." : "";
  return [
    way(
      "Load an archive",
      "JSON Lines, JSON, CSV, RSS or Atom, compressed or not. Run it on the monitor's machine, with the same data directory.",
      "tidings replay news.jsonl.gz",
    ),
    way(
      "Follow news sites",
      "Restart the monitor with an RSS or Atom feed. Repeat the option for more.",
      "tidings run --feed https://example.com/rss.xml",
    ),
    way(
      "Read Kafka",
      "Restart the monitor with your brokers and topic.",
      "tidings run --brokers localhost:9092 --topic news",
    ),
    way(
      "Post stories",
      `Any program can send JSON. This example is stored like any other story.${token}`,
      `curl ${quoted(`${address}/api/ingest`)}${header} -d '${story}'`,
    ),
  ];
}

export function welcomePanel() {
  const { health, state } = connection;
  const states = health && state === "connected" ? sourceStates(health) : [];
  return panel(
    { id: "welcome", title: "No stories yet" },
    states.length > 0 && h("ul#waiting", {}, states),
    h("p", {}, "Feed the monitor in any of these ways, and this page will fill by itself."),
    h("ul#ways", {}, ways()),
    note(
      "You can add watches already. To look around with generated stories, run ",
      h("code", {}, "tidings demo"),
      ".",
    ),
  );
}
