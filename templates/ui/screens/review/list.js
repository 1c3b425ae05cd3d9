// All that can be reviewed.
/** @import {Content} from "../../core/dom.js" */
/** @import {Run, Summary} from "../../core/protocol.js" */
/** @import {Screen} from "../../core/route.js" */
import { h } from "../../core/dom.js";
import { commandLine, counted, moment } from "../../core/format.js";
import { isStored, projects } from "../../core/live.js";
import { addressOf } from "../../core/route.js";
import { stateBadge } from "../../parts/vm.js";
import { card, empty, heading, paged, table, whenLoaded } from "../../parts/widgets.js";
import { allRuns, reviewAddressOf } from "../runs/list.js";

/** @type {(summaries: Summary[]) => Content} */
function workspacesList(summaries) {
  const rows = summaries
    .filter(({ project }) => project.workspace)
    .map(({ project, state }) => ({
      key: project.id,
      cells: [h("a.name", { href: addressOf(["review", project.id]) }, project.workspace), project.name, stateBadge(state)],
    }));
  if (!rows.length) return empty("No workspaces", "`yard workspace new NAME` gives an agent a private copy of a project. You review its changes here.");
  return table(["Workspace", "Project", "State"], rows);
}

/** @type {(runs: Run[]) => Content} */
function runsList(runs) {
  const rows = runs.filter(reviewAddressOf).map((run) => {
    const { id, project, command, started, changes } = run;
    const link = h("a.name.mono.clipped", { href: reviewAddressOf(run) }, commandLine(command) || id);
    return { key: id, cells: [link, project.name, moment(started), counted(changes?.paths ?? 0, "path")] };
  });
  if (!rows.length) return empty("No run has changed a file", "What `yard run -- COMMAND` writes is kept apart from your files until you apply it.");
  return paged(rows, (shown) => table(["Command", "Project", "Started", "Changes"], shown));
}

/** @type {() => Screen} */
export function reviewListScreen() {
  const runs = allRuns();
  return {
    title: () => "Review",
    view: () => [
      heading("Review", "Changes that reach your files only when you apply them"),
      card("Workspaces", null, whenLoaded(projects, workspacesList)),
      card("Runs", null, whenLoaded(runs, runsList)),
    ],
    load: () => runs.refresh(),
    hear: (event) => isStored(event, "runs", "projects") && runs.refresh(),
  };
}
