// One run's record.
/** @import {Content} from "../../core/dom.js" */
/** @import {Run, WholeRun} from "../../core/protocol.js" */
/** @import {Screen} from "../../core/route.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { bytes, commandLine, counted, moment, plainLine } from "../../core/format.js";
import { isStored, nameOf, presentProject } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { addressOf, option } from "../../core/route.js";
import { confirm } from "../../parts/confirm.js";
import { Lines } from "../../parts/lines.js";
import { destinationKey, hostCell, verdictCell } from "../../parts/traffic.js";
import { button, callout, card, empty, facts, heading, paged, prose, searchBox, table, whenLoaded } from "../../parts/widgets.js";
import { perform } from "../../parts/work.js";
import { outcomeBadge, reviewAddressOf } from "./list.js";

const SHOWN_LINES = 20000;

/** @typedef {WholeRun & {lines: Lines, isWhole: boolean}} ShownRun */

/** @type {(run: string) => Promise<ShownRun>} */
async function fetchRun(run) {
  const record = await call("runs", { all: true, run, output: true, verify: true });
  const texts = record.output ? record.output.replace(/\n$/, "").split("\n") : [];
  const lines = new Lines();
  for (const text of texts.slice(-SHOWN_LINES)) lines.add({ text: plainLine(text) });
  return { ...record, lines, isWhole: !record.output_omitted && texts.length <= SHOWN_LINES };
}

/**
 * Asks first. Gives whether the record is gone.
 * @type {(run: string) => Promise<boolean>}
 */
export async function deleteRun(run) {
  const loss = h("p", {}, "Its record, output, results and changes are deleted, and an apply of them can no longer be undone.");
  if (!(await confirm(`Delete run ${run}?`, "Delete", loss))) return false;
  return Boolean(await perform({ doing: `Deleting run ${run}`, done: `Deleted run ${run}` }, "runs", { all: true, run, remove: true }));
}

/** @type {(run: Run) => Content} */
function changesOf(run) {
  const { kept, paths = 0, reason = "an earlier yard made this run" } = run.changes ?? {};
  if (run.outcome === "running") return "They are kept when it ends.";
  if (!kept) return prose(`Not kept: ${reason}`);
  const href = reviewAddressOf(run);
  if (!href) return paths ? `${counted(paths, "path")}, which no project can take` : "None";
  return h("a", { href }, `Review ${counted(paths, "path")}`);
}

/** @type {(run: Run) => Content} */
function trafficOf({ egress = [], outcome }) {
  if (outcome === "running") return empty("It is still running", "Its traffic shows under Network as it happens, and here when it ends.");
  if (!egress.length) return empty("No traffic", "It tried to reach no host.");
  return paged(egress, (shown) =>
    table(["Host", "Verdict", "#Count"], shown.map((entry) => ({ key: destinationKey(entry), cells: [hostCell(entry), verdictCell(entry), entry.count] }))),
  );
}

/** @type {(run: ShownRun) => Content} */
function outputOf(run) {
  if (run.lines.isEmpty) return empty("No output", run.outcome === "running" ? "It has printed nothing so far." : "It printed nothing.");
  const size = bytes(run.output_omitted + run.output.length);
  return [
    h("div.lines.log", { role: "region", "aria-label": "Lines of the output", tabindex: 0 }, run.lines.view(option("q"))),
    !run.isWhole && h("footer.muted", {}, h("p", {}, prose(`This is the end of about ${size}, which are in \`${run.folder}/output\`.`))),
    run.output_cut && h("footer.muted", {}, "It printed more than a record keeps."),
  ];
}

/** @type {(run: ShownRun) => Content} */
function recordView(run) {
  const { ok, text } = run.verification;
  const verdict = h("p", {}, h("strong", {}, ok ? "The signature holds. " : "Not verified. "), prose(text));
  const project = presentProject(run.project);
  const summary = facts([
    ["Command", h("code", {}, commandLine(run.command))],
    ["Outcome", [outcomeBadge(run), run.error && [" ", prose(run.error)]]],
    ["Project", project ? h("a", { href: addressOf(["project", project.id]) }, nameOf(project)) : `${nameOf(run.project)}, since removed`],
    ["Time", [moment(run.started), run.ended && ` to ${moment(run.ended)}`]],
    ["Isolation", run.isolation?.tier],
    ["Network", run.posture?.network.mode],
    ["Changes", changesOf(run)],
    ["Results", h("code", {}, `${run.folder.replace(/\/$/, "")}/results`)],
  ]);
  return [
    run.outcome !== "running" && callout(ok ? "good" : "bad", verdict),
    h("div.columns", {}, card("Record", null, summary), card("Traffic", null, trafficOf(run))),
    card("Output", searchBox("Filter lines"), outputOf(run)),
  ];
}

/** @type {(run: string) => Screen} */
export function recordScreen(run) {
  const record = new Resource(() => fetchRun(run), 1000);
  const remove = async () => {
    if (await deleteRun(run)) location.hash = addressOf(["runs"]);
  };
  return {
    title: () => `Run ${run}`,
    view: () => [
      heading(`Run ${run}`, null, button("Delete", remove, { isOff: !record.value || record.value.outcome === "running" })),
      whenLoaded(record, recordView),
    ],
    load: () => record.refresh(),
    // While it runs, each sample of its usage also brings its newest output.
    hear: (event) => (event.run === run || isStored(event, "runs")) && record.refresh(),
  };
}
