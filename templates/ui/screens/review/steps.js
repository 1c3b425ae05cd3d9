// What can be done with a diff. Each step asks first.
/** @import {Project} from "../../core/protocol.js" */
/** @import {Diff, Subject} from "./diff.js" */
import { h } from "../../core/dom.js";
import { counted, spellOut } from "../../core/format.js";
import { nameOf } from "../../core/live.js";
import { addressOf, option } from "../../core/route.js";
import { confirm } from "../../parts/confirm.js";
import { prose } from "../../parts/widgets.js";
import { perform } from "../../parts/work.js";
import { deleteRun } from "../runs/record.js";

/** @type {(subject: Subject, project: Project, diff: Diff) => Promise<void>} */
export async function apply(subject, project, { files, digest }) {
  const chosen = files.filter((file) => file.isChosen).map((file) => file.change);
  const count = counted(chosen.length, "file");
  const risks = chosen.filter(({ risk }) => risk).map(({ path, risk = "" }) => h("li", {}, h("code", {}, spellOut(path)), " ", prose(risk)));
  const cut = chosen.filter((change) => change.patch_cut).length;
  const consequences = [
    h("p", {}, "They are written to ", h("code", {}, project.path), ". You can undo that until the next apply."),
    cut > 0 && h("p", {}, `Of ${counted(cut, "file")}, not all lines were shown.`),
    risks.length > 0 && [h("p", {}, "Your computer is likely to run or obey these:"), h("ul", {}, risks)],
  ];
  if (!(await confirm(`Apply ${count}?`, "Apply", consequences))) return;
  const isAll = chosen.length === files.length && !option("path");
  const paths = isAll ? null : chosen.map(({ path }) => path);
  const work = { doing: `Applying ${count}`, done: `Applied ${count}`, subject: subject.run ?? subject.id };
  await perform(work, "changes", { ...subject, action: "apply", paths, exact: true, digest });
}

/** @type {(subject: Subject) => Promise<void>} */
export async function undo(subject) {
  if (!(await confirm("Undo the last apply?", "Undo", h("p", {}, "The files that it wrote go back to how they were, and its changes show here again.")))) return;
  await perform({ doing: "Undoing the apply", done: "Undid the apply", subject: subject.run ?? subject.id }, "changes", { ...subject, action: "undo" });
}

/** @type {(workspace: Project, diff: Diff | undefined) => Promise<boolean>} */
async function deleteWorkspace(workspace, diff) {
  const { id } = workspace;
  const name = nameOf(workspace);
  const commits = diff?.hasCommits ? ", the commits that you have not fetched," : "";
  const loss = h("p", {}, `The workspace is deleted, with its VM, its data${commits} and every change that you have not applied. This cannot be undone.`);
  if (!(await confirm(`Discard ${name}?`, "Discard", loss))) return false;
  return Boolean(await perform({ doing: `Discarding ${name}`, done: `Discarded ${name}`, subject: id }, "rm", { id, force: true }));
}

/** @type {(subject: Subject, project: Project, diff: Diff | undefined) => Promise<void>} */
export async function discard({ run }, project, diff) {
  const isGone = run ? await deleteRun(run) : project.workspace && (await deleteWorkspace(project, diff));
  if (isGone) location.hash = addressOf(["review"]);
}
