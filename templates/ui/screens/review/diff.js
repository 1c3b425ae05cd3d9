// The changes of a workspace or a run. They are read once and not followed: an apply carries the
// digest of what is shown, so yardd refuses it if the VM has written something else since.
/** @import {Content} from "../../core/dom.js" */
/** @import {Change} from "../../core/protocol.js" */
/** @import {Screen} from "../../core/route.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { counted, matches, spellOut } from "../../core/format.js";
import { nameOf, projects, summaryOf } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { addressOf, option, routeParts } from "../../core/route.js";
import { button, callout, empty, heading, optionSelect, prose, searchBox, whenLoaded } from "../../parts/widgets.js";
import { isBusy } from "../../parts/work.js";
import { ChangedFile } from "./file.js";
import { apply, discard, undo } from "./steps.js";

// A diff within these shows all its lines at once.
const OPEN_UP_TO = { files: 20, characters: 200000, lines: 3000 };

/**
 * @typedef {{id: string, run?: string | undefined}} Subject
 * @typedef {{files: ChangedFile[], digest: string, hasCommits: boolean}} Diff
 */

/** @type {Map<string, ChangedFile[]>} The files of each diff that was read, so that the user's choices outlast a visit elsewhere. */
const lastSeen = new Map();

/** @type {(changes: Change[]) => boolean} */
function isSmall(changes) {
  const text = changes.length <= OPEN_UP_TO.files ? changes.map(({ patch }) => patch).join("") : undefined;
  return text !== undefined && text.length <= OPEN_UP_TO.characters && text.split("\n").length <= OPEN_UP_TO.lines;
}

/**
 * Risky files come first.
 * @type {(subject: Subject) => Promise<Diff>}
 */
async function fetchDiff(subject) {
  const paths = option("path") ? [option("path")] : null;
  const { changes, digest, unfetched_commits: commits } = await call("changes", { ...subject, action: "diff", patch: true, paths });
  const key = JSON.stringify([subject, paths]);
  const before = new Map(lastSeen.get(key)?.map((file) => [JSON.stringify(file.change), file]));
  const state = { isOpen: isSmall(changes), isNew: before.size > 0 };
  const files = changes
    .sort((one, other) => Number(Boolean(other.risk)) - Number(Boolean(one.risk)))
    .map((change) => before.get(JSON.stringify(change)) ?? new ChangedFile(change, state));
  lastSeen.set(key, files);
  return { files, digest, hasCommits: Boolean(commits) };
}

/** @type {(file: ChangedFile) => boolean} */
function passesFilters({ change, canBeApplied }) {
  const isWanted = { risky: Boolean(change.risk), blocked: !canBeApplied }[option("only")] ?? true;
  return isWanted && matches(option("q"), change.path, change.from ?? "");
}

/** @type {(diff: Diff) => string} */
function totals({ files }) {
  const added = files.reduce((sum, { change }) => sum + change.added_lines, 0);
  const removed = files.reduce((sum, { change }) => sum + change.removed_lines, 0);
  const risky = files.filter(({ change }) => change.risk).length;
  return `${counted(files.length, "file")} changed, +${added} −${removed}${risky ? `; ${risky} with a risk` : ""}`;
}

/** @type {(diff: Diff) => Content} */
function filesView({ files }) {
  if (!files.length) return h("section.card", {}, empty("Nothing to apply", "Your files already have all of its changes. Press Refresh after more work."));
  const shown = files.filter(passesFilters);
  const eligible = shown.filter((file) => file.canBeApplied);
  const chosen = eligible.filter((file) => file.isChosen).length;
  const areAllChosen = chosen > 0 && chosen === eligible.length;
  const onchange = () => eligible.forEach((file) => file.set({ isChosen: !areAllChosen }));
  const all = h("input", { type: "checkbox", checked: areAllChosen, indeterminate: chosen > 0 && !areAllChosen, onchange });
  const kinds = optionSelect("Which files", "only", [["", "All files"], ["risky", "With a risk"], ["blocked", "Conflicts and refusals"]]);
  return h(
    "section.card",
    { "aria-label": "Changed files" },
    h("header", {}, h("label", {}, all, "Choose all shown"), h("div.actions", {}, kinds, searchBox("Filter files"))),
    shown.length ? h("ul.files", {}, shown.map((file) => file.view())) : empty("No file matches", "Change or clear the filters."),
  );
}

/** @type {(id: string, run: string | undefined) => Screen} */
export function diffScreen(id, run) {
  const subject = { id, run };
  const diff = new Resource(() => fetchDiff(subject));
  /** @type {(step: () => Promise<void>) => () => Promise<void>} */
  const thenRefresh = (step) => () => step().then(() => diff.refresh());

  const title = () => {
    const project = summaryOf(id)?.project;
    return `Review ${run ? `run ${run}` : project ? nameOf(project) : ""}`;
  };

  /** @type {() => Content} */
  function view() {
    const shown = diff.value;
    const project = summaryOf(id)?.project;
    if (projects.value && !project) return [heading("Review", null), empty("There is no such workspace or project", "It may have been removed. Choose another under Review.")];
    const chosen = shown?.files.filter((file) => file.isChosen).length ?? 0;
    const isOff = !project || isBusy(run ?? id);
    const actions = project && [
      button("Refresh", () => diff.refresh()),
      button("Undo last apply", thenRefresh(() => undo(subject)), { isOff }),
      button("Discard", () => discard(subject, project, shown), { isOff, look: "danger" }),
      shown && button(`Apply ${counted(chosen, "file")}`, thenRefresh(() => apply(subject, project, shown)), { isOff: isOff || !chosen, look: "primary" }),
    ];
    const whole = h("a", { href: addressOf(routeParts()) }, "Show all files");
    const fetching = `It has commits that you have not fetched. \`git fetch yard::${project?.workspace}\` gets them.`;
    return [
      heading(title(), shown && totals(shown), actions),
      option("path") && callout("info", h("p", {}, "This is only ", h("code", {}, spellOut(option("path"))), ". ", whole)),
      shown?.hasCommits && callout("info", h("p", {}, prose(fetching))),
      whenLoaded(diff, filesView),
    ];
  }

  // A reconnection must not swap what the user has read for something else.
  return { title, view, load: () => diff.value ?? diff.refresh() };
}
