// The records of all runs.
/** @import {Content, Contents, View} from "../../core/dom.js" */
/** @import {Run} from "../../core/protocol.js" */
/** @import {Screen} from "../../core/route.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { commandLine, counted, matches, moment } from "../../core/format.js";
import { isStored, nameOf, presentProject } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { addressOf, option } from "../../core/route.js";
import { projectSelect } from "../../parts/vm.js";
import { badge, empty, heading, paged, searchBox, table, whenLoaded } from "../../parts/widgets.js";

/** @type {() => Resource<Run[]>} */
export const allRuns = () =>
  new Resource(async (hear) => (await call("runs", { all: true }, hear)).runs.sort((one, other) => other.started.localeCompare(one.started)));

/** @type {(run: Run) => View} */
export function outcomeBadge({ outcome, status }) {
  if (outcome === "exited") return badge(status ? "bad" : "good", `status ${status}`);
  return badge(outcome === "running" ? "info" : "warn", outcome);
}

/**
 * A run has none without changes or without a project. Nor has one that was made in a workspace,
 * since it began with other files than the project's.
 * @type {(run: Run) => string | undefined}
 */
export function reviewAddressOf({ id, changes, project: recorded }) {
  const project = presentProject(recorded);
  return project && !project.workspace && changes?.kept && changes.paths ? addressOf(["review", project.id, id]) : undefined;
}

/** @type {(current: "records" | "audit") => View} */
export function runsTabs(current) {
  const options = { project: option("project") };
  const records = h("a", { href: addressOf(["runs"], options), "aria-current": current === "records" && "page" }, "Records");
  const audit = h("a", { href: addressOf(["runs", "audit"], options), "aria-current": current === "audit" && "page" }, "Audit log");
  return h("nav.tabs", { "aria-label": "Runs" }, records, audit);
}

/** @type {(run: Run) => Contents} */
const cellsOf = (run) => [
  [h("a.name.mono.clipped", { href: addressOf(["runs", run.id]) }, commandLine(run.command) || run.id), h("p.muted", {}, run.id)],
  outcomeBadge(run),
  nameOf(run.project),
  moment(run.started),
  reviewAddressOf(run) && h("a", { href: reviewAddressOf(run) }, counted(run.changes?.paths ?? 0, "path")),
];

/** @type {(runs: Run[]) => Content} */
function list(runs) {
  const own = runs.filter(({ project }) => !option("project") || presentProject(project)?.id === option("project"));
  if (!own.length) return empty("No runs yet", "`yard run -- COMMAND` runs a command in a throwaway VM, and leaves a signed record here.");
  const found = own.filter((run) => matches(option("q"), run.id, commandLine(run.command)));
  if (!found.length) return empty("No run matches", "Change or clear the filter.");
  const columns = ["Command", "Outcome", "Project", "Started", "Changes"];
  return paged(found, (shown) => table(columns, shown.map((run) => ({ key: run.id, cells: cellsOf(run) }))));
}

/** @type {() => Screen} */
export function runsScreen() {
  const runs = allRuns();
  return {
    title: () => "Runs",
    view: () => [
      heading("Runs", "Commands that ran in throwaway VMs", projectSelect(), searchBox("Filter runs")),
      runsTabs("records"),
      h("section.card", { "aria-label": "Records" }, whenLoaded(runs, list)),
    ],
    load: () => runs.refresh(),
    hear: (event) => isStored(event, "runs", "projects") && runs.refresh(),
  };
}
