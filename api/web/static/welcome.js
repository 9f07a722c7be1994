/** What a monitor without stories shows in place of the chart. */
import { note, panel } from "./panel.js";

export function welcomePanel() {
  return panel(
    { id: "welcome", title: "No stories yet" },
    note("They appear here as they arrive from Kafka, or from “tidings replay FILE”."),
  );
}
