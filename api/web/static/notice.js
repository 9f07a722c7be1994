/** Says that requests are being sent again because the monitor is busy, or why it refuses them. */
import { byId } from "./dom.js";

/** @type {Map<object, string>} */
const reasons = new Map();

/**
 * The newest reason is shown until every owner has withdrawn its own.
 * @param {object} owner
 * @param {string | null} reason
 */
export function setNotice(owner, reason) {
  if (reason) reasons.set(owner, reason);
  else reasons.delete(owner);
  const text = [...reasons.values()].pop() ?? "";
  if (byId("notice").textContent !== text) byId("notice").textContent = text;
  byId("notice").hidden = !text;
}
