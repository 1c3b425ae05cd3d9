/** @import {Content, Contents, View} from "../../core/dom.js" */
/** @import {Entry, NetworkLog} from "./network-log.js" */
import { h } from "../../core/dom.js";
import { endpoint, matches, moment } from "../../core/format.js";
import { nameOf } from "../../core/live.js";
import { option } from "../../core/route.js";
import { hostCell, verdictCell } from "../../parts/traffic.js";
import { button, card, empty, optionSelect, paged, searchBox, table, whenLoaded } from "../../parts/widgets.js";
import { askAndGrant } from "./grants.js";
import { entryKey } from "./network-log.js";

/**
 * The rules come from yardd, since a guest chooses the host's text.
 * @type {(entry: Entry) => Content}
 */
function actionOf({ project, run, host, port, rule, allowed_now: isAllowed, allow_rules: cure = [] }) {
  const about = endpoint(host, port);
  if (run) return null;
  if (cure.length) return button("Allow", () => askAndGrant(project, cure, true), { about });
  return isAllowed && rule && button("Deny", () => askAndGrant(project, [rule], false), { about });
}

/** @type {(entry: Entry) => Contents} */
const cellsOf = (entry) => [
  hostCell(entry),
  [verdictCell(entry), !entry.allowed && entry.allowed_now && h("p.muted", {}, "It would be allowed now.")],
  [nameOf(entry.project), entry.run && h("p.muted", {}, `run ${entry.run}`)],
  entry.count,
  moment(entry.last),
  actionOf(entry),
];

/** @type {(entry: Entry) => boolean} */
function passesFilters({ host, port, reason, allowed }) {
  const verdict = option("verdict");
  return (!verdict || allowed === (verdict === "allowed")) && matches(option("q"), endpoint(host, port), reason);
}

/** @type {(log: NetworkLog) => Content} */
function list(log) {
  const entries = log.entries();
  if (!entries.length) return empty("No traffic yet", "Each host appears here as soon as a VM tries to reach it.");
  const found = entries.filter(passesFilters);
  if (!found.length) return empty("No traffic matches", "Change or clear the filters.");
  const columns = ["Host", "Verdict", "Project", "#Count", "Last", ""];
  return paged(found, (shown) => table(columns, shown.map((entry) => ({ key: entryKey(entry), cells: cellsOf(entry) }))));
}

/** @type {(log: NetworkLog) => View} */
export function destinationsView(log) {
  const verdicts = optionSelect("Verdict", "verdict", [["", "Allowed and refused"], ["allowed", "Allowed"], ["refused", "Refused"]]);
  return card("Traffic", [verdicts, searchBox("Filter hosts")], whenLoaded(log.resource, list));
}
