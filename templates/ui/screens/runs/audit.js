// The audit log, newest first, and whether it is intact.
/** @import {Content, Contents} from "../../core/dom.js" */
/** @import {AuditEntry, AuditVerdict, Project} from "../../core/protocol.js" */
/** @import {Screen} from "../../core/route.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { counted, matches, moment, spellOut } from "../../core/format.js";
import { isStored, nameOf, presentProject, summaryOf } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { addressOf, option } from "../../core/route.js";
import { projectSelect } from "../../parts/vm.js";
import { badge, button, callout, empty, heading, prose, searchBox, table, whenLoaded } from "../../parts/widgets.js";
import { runsTabs } from "./list.js";

const PAGE_ENTRIES = 200;
const DIGEST_SHOWN = 8;
// These have columns of their own, or serve only the chain.
const NOT_DETAILS = new Set(["version", "line", "time", "event", "project", "path", "workspace", "signed", "previous", "signature", "seals"]);

/**
 * An entry of a run has the run's id, and that of the whole host has no project at all.
 * @type {(entry: AuditEntry) => {project: Project, label: string}}
 */
export function projectOfEntry({ project: id, path, workspace }) {
  const stated = { id: "", path: path ?? "", name: path?.split("/").at(-1) ?? "", ...(workspace && { workspace }) };
  // A workspace's entry has the id of its project.
  const project = (workspace ? presentProject(stated) : summaryOf(id)?.project) ?? stated;
  return { project, label: spellOut(nameOf(project)) };
}

/** @type {(entry: AuditEntry) => string} */
function detailsOf(entry) {
  const details = Object.entries(entry).filter(([name]) => !NOT_DETAILS.has(name));
  /** @type {(name: string, value: unknown) => string} */
  const spell = (name, value) => (name === "digest" ? `${String(value).slice(0, DIGEST_SHOWN)}…` : typeof value === "string" ? value : JSON.stringify(value));
  return spellOut(details.map(([name, value]) => `${name}=${spell(name, value)}`).join("  "));
}

/** @type {(entry: AuditEntry) => Contents} */
const cellsOf = (entry) => [
  entry.line,
  moment(entry.time),
  [h("strong.unbroken", {}, spellOut(String(entry.event))), entry.signed === false && [" ", badge("warn", "unsigned")]],
  projectOfEntry(entry).label,
  h("span.mono.muted", {}, detailsOf(entry)),
];

/** @type {(result: {entries: AuditEntry[], more: boolean}) => Content} */
function list({ entries, more }) {
  if (!entries.length) return empty("The log is empty", "yard records here what you trust, allow and apply, and each start and run.");
  const found = entries.filter((entry) => matches(option("q"), String(entry.event), detailsOf(entry))).reverse();
  const rows = found.map((entry) => ({ key: String(entry.line), cells: cellsOf(entry) }));
  const project = option("project");
  const newest = option("before") && h("a.button", { href: addressOf(["runs", "audit"], { project }) }, "Newest");
  const older = more && h("a.button", { href: addressOf(["runs", "audit"], { project, before: String(entries[0]?.line) }) }, "Older");
  return [
    rows.length ? table(["#Line", "Time", "Event", "Project", "Details"], rows) : empty("No entry on this page matches", "Change or clear the filter."),
    (newest || older) && h("footer", {}, h("div.actions", {}, newest, older)),
  ];
}

/** @type {(verdict: AuditVerdict & {time: number}, again: Content) => Content} */
function verdictView({ fault, signed = 0, unsigned = 0, time }, again) {
  const advice = "Find out why. Then `yard audit restart` keeps this log, and begins a new one.";
  if (fault) return callout("bad", h("p", {}, h("strong", {}, "The log fails its check: "), prose(`${fault.detail}. ${advice}`)), again);
  const counts = `${counted(signed, "signed line")}${unsigned ? ` and ${unsigned} unsigned` : ""}, checked at ${moment(time)}.`;
  return callout(unsigned ? "warn" : "good", h("p", {}, h("strong", {}, "The log is intact. "), counts), again);
}

/** @type {() => Screen} */
export function auditScreen() {
  let asked = "";
  const entries = new Resource(() => {
    asked = option("project");
    const scope = asked ? { id: asked } : { all: true };
    return call("audit", { ...scope, count: PAGE_ENTRIES, before: Number(option("before")) || null });
  }, 1000);
  // This reads the whole log, so it does not follow each entry.
  const verdict = new Resource(async () => ({ ...(await call("audit-verify")), time: Date.now() }));
  return {
    title: () => "Audit log",
    view: () => [
      heading("Runs", "What you have allowed, and what yard has done", projectSelect(), searchBox("Filter entries")),
      runsTabs("audit"),
      whenLoaded(verdict, (value) => verdictView(value, button("Check again", () => verdict.refresh()))),
      h("section.card", { "aria-label": "Audit log" }, whenLoaded(entries, list)),
    ],
    load() {
      entries.refresh();
      verdict.refresh();
    },
    hear: (event) => isStored(event, "audit") && entries.refresh(),
    drawn: () => asked !== option("project") && entries.refresh(),
  };
}
