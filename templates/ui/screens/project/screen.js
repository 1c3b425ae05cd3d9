// One project or workspace.
/** @import {Content} from "../../core/dom.js" */
/** @import {Project, Status} from "../../core/protocol.js" */
/** @import {Screen} from "../../core/route.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { isStored, nameOf, projects, summaryOf } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { addressOf } from "../../core/route.js";
import { plots } from "../../parts/plot.js";
import { portLinks, powerButtons, restart, stateBadge } from "../../parts/vm.js";
import { button, callout, card, empty, heading, prose, whenLoaded } from "../../parts/widgets.js";
import { containersPanel } from "./containers.js";
import { protectionsView } from "./protections.js";
import { snapshotsPanel } from "./snapshots.js";
import { trustPanel } from "./trust.js";

/**
 * The panel for yard.yaml says more than the warnings that begin with that file's path.
 * @type {(status: Status) => Content}
 */
function warningsView(status) {
  const needsRestart = status.not_in_force.some((gap) => gap.needs_restart);
  const lines = status.warnings.filter((warning) => !warning.startsWith(`${status.project.path}/yard.yaml`)).map((warning) => h("p", {}, prose(warning)));
  return lines.length > 0 && callout("warn", h("div", {}, lines), needsRestart && button("Restart", () => restart(status)));
}

/** @type {(project: Project) => Content} */
function missingFolderView({ id, parent = id }) {
  const advice = `If it has moved, run \`yard adopt ${parent}\` in the new place. To delete the VM and its data, run \`yard rm ${id}\`.`;
  return callout("bad", h("p", {}, h("strong", {}, "The project's folder is missing. "), prose(advice)));
}

/** @type {(id: string) => Screen} */
export function projectScreen(id) {
  const status = new Resource(() => call("status", { id }));
  const containers = containersPanel(id);
  const snapshots = snapshotsPanel(id);
  const trust = trustPanel(id);

  /** @type {() => Content} */
  function view() {
    const summary = summaryOf(id);
    if (!summary) return [heading("Project", null), empty("There is no such project", "It may have been removed. Choose another under Projects.")];
    const { project, state } = summary;
    const links = [
      h("a.button", { href: addressOf(["network"], { project: id }) }, "Network"),
      h("a.button", { href: addressOf(["runs"], { project: id }) }, "Runs"),
      project.workspace && h("a.button", { href: addressOf(["review", id]) }, "Review changes"),
    ];
    return [
      heading([nameOf(project), " ", stateBadge(state)], [project.workspace && "A private copy of ", project.path, state !== "running" && [" · ", prose(summary.reason)]], links, powerButtons(summary)),
      summary.folder_missing ? missingFolderView(project) : h("div.stack", {}, status.value && warningsView(status.value), trust.view()),
      state === "running" && plots(summary),
      containers.view(summary),
      h(
        "div.columns",
        {},
        card("Protections in force", null, whenLoaded(status, protectionsView)),
        h(
          "div.stack",
          {},
          card("Ports", null, h("div.padded", {}, portLinks(summary.ports) || h("p.muted", {}, "A port appears here when a container publishes it, or a program in the box listens."))),
          summary.capabilities.includes("snapshots") && snapshots.view(),
        ),
      ),
    ];
  }

  return {
    title: () => {
      const summary = summaryOf(id);
      return summary ? nameOf(summary.project) : "Project";
    },
    view: () => whenLoaded(projects, view),
    load() {
      for (const resource of [status, snapshots, trust]) resource.refresh();
      containers.load();
    },
    hear(event) {
      // A workspace goes by its project's config.
      const family = [id, summaryOf(id)?.project.parent];
      if (isStored(event, "config") && family.includes(event.project?.id)) {
        trust.refresh();
        status.refresh();
      }
      if (event.project?.id !== id) return;
      if (["state", "policy", "egress", "approvals"].includes(event.topic)) status.refresh();
      if (event.topic === "state" || event.topic === "containers") containers.refresh();
      if (isStored(event, "snapshots")) snapshots.refresh();
    },
    drawn: containers.drawn,
    pause: containers.pause,
  };
}
