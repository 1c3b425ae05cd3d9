// Every VM at a glance.
/** @import {Content, Contents} from "../core/dom.js" */
/** @import {Summary} from "../core/protocol.js" */
/** @import {Screen} from "../core/route.js" */
import { h } from "../core/dom.js";
import { bytes, commandLine, counted, matches, percent } from "../core/format.js";
import { nameOf, projects, usage } from "../core/live.js";
import { addressOf, option } from "../core/route.js";
import { portLinks, powerButtons, stateBadge } from "../parts/vm.js";
import { badge, empty, heading, prose, searchBox, table, whenLoaded } from "../parts/widgets.js";

/** @type {(id: string, measured: number) => number} */
const memoryOf = (id, measured) => usage.get(id)?.at(-1)?.memory ?? measured;

/** @type {(id: string, state: string, measured: number) => Contents} */
function usageCells(id, state, measured) {
  if (state !== "running") return [null, null];
  const cpu = usage.get(id)?.at(-1)?.cpu ?? null;
  return [bytes(memoryOf(id, measured)), cpu === null ? "–" : percent(cpu)];
}

/** @type {(summary: Summary) => Content} */
function nameCell({ project, folder_missing: isMissing }) {
  const href = addressOf(["project", project.id]);
  if (project.workspace) return h("div.child", {}, h("a.name", { href }, project.workspace), h("p.muted", {}, `workspace of ${project.name}`));
  return [h("a.name", { href }, project.name), isMissing && [" ", badge("warn", "folder missing")], h("p.muted", {}, project.path)];
}

/** @type {(summary: Summary) => {key: string, cells: Contents}[]} */
function rowsOf(summary) {
  const { project, state } = summary;
  const isAmiss = state === "failed" || state === "unresponsive";
  const cells = [
    nameCell(summary),
    [stateBadge(state), isAmiss && h("p.muted", {}, prose(summary.reason))],
    summary.isolation?.tier,
    ...usageCells(project.id, state, summary.memory_used),
    portLinks(summary.ports),
    powerButtons(summary),
  ];
  const runs = (summary.runs ?? []).map((run) => {
    const link = h("a.name", { href: addressOf(["runs", run.id]) }, `run ${run.id}`);
    const name = h("div.child", {}, link, h("p.muted.clipped", {}, commandLine(run.command)));
    return { key: run.id, cells: [name, stateBadge(run.state), null, ...usageCells(run.id, run.state, run.memory_used), null, null] };
  });
  return [{ key: project.id, cells }, ...runs];
}

/** @type {(summaries: Summary[]) => string} */
function totals(summaries) {
  const running = summaries.filter(({ state }) => state === "running");
  const memory = running.reduce((sum, summary) => sum + memoryOf(summary.project.id, summary.memory_used), 0);
  return `${counted(summaries.length, "VM")}, ${running.length} running, ${bytes(memory)} of memory in use`;
}

/** @type {(summaries: Summary[]) => Content} */
function list(summaries) {
  if (!summaries.length) return empty("No projects yet", "Run `yard up` in a repository. It appears here as its VM starts.");
  const found = summaries.filter(({ project }) => matches(option("q"), nameOf(project), project.path));
  if (!found.length) return empty("No project matches", "Change or clear the filter.");
  return table(["Project", "State", "Tier", "#Memory", "#CPU", "Ports", ""], found.flatMap(rowsOf));
}

/** @type {() => Screen} */
export const projectsScreen = () => ({
  title: () => "Projects",
  view: () => [
    heading("Projects", projects.value && totals(projects.value), searchBox("Filter projects")),
    h("section.card", { "aria-label": "Projects" }, whenLoaded(projects, list)),
  ],
});
