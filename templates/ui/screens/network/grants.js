// What the user has allowed and denied beyond yard.yaml.
/** @import {Content, Contents, View} from "../../core/dom.js" */
/** @import {Grant, Project} from "../../core/protocol.js" */
/** @import {NetworkLog} from "./network-log.js" */
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { nameOf, projects, summaryOf } from "../../core/live.js";
import { option } from "../../core/route.js";
import { confirm } from "../../parts/confirm.js";
import { badge, button, card, empty, form, select, table } from "../../parts/widgets.js";
import { perform } from "../../parts/work.js";

/**
 * It always asks, since rows move as traffic comes, and a click can land on another than was meant.
 * @type {(project: Project, rules: string[], allow: boolean) => Promise<unknown>}
 */
export async function askAndGrant(project, rules, allow) {
  const [verb, doing, done] = allow ? ["Allow", "Allowing", "Allowed"] : ["Deny", "Denying", "Denied"];
  const list = rules.join(", ");
  let seconds = 0;
  const length = select("For how long", "0", [["0", "Until I change it"], ["900", "For 15 minutes"], ["3600", "For an hour"], ["86400", "For a day"]], (value) => {
    seconds = Number(value);
  });
  const effect = allow ? "Code in the VM can then send anything there." : "Connections that are open to it end.";
  const scope = h("p", {}, `This holds for ${project.name}, its workspaces and its runs. ${effect}`);
  if (!(await confirm(`${verb} ${list}?`, verb, [scope, allow && length]))) return undefined;
  return perform({ doing: `${doing} ${list}`, done: `${done} ${list}` }, "grant", { id: project.id, rules, allow, seconds });
}

/** @type {(project: Project, rule: string) => Promise<void>} */
async function askAndRemove(project, rule) {
  if (await confirm(`Remove your rule for ${rule}?`, "Remove", h("p", {}, `The yard.yaml of ${project.name} then decides.`)))
    await perform({ doing: `Removing ${rule}`, done: `Removed ${rule}` }, "revoke", { id: project.id, rules: [rule] });
}

/** @type {(grant: Grant & {project: Project}) => Contents} */
const cellsOf = ({ project, rule, allow, until }) => [
  h("span.mono", {}, rule),
  [allow ? badge("good", "allowed") : badge("bad", "denied"), until > 0 && h("p.muted", {}, `until ${moment(until)}`)],
  nameOf(project),
  [
    button(allow ? "Deny" : "Allow", () => askAndGrant(project, [rule], !allow), { about: rule }),
    button("Remove", () => askAndRemove(project, rule), { about: rule }),
  ],
];

/** @type {(log: NetworkLog) => Content} */
function list(log) {
  const grants = log.grants();
  if (!grants.length) return empty("Nothing beyond yard.yaml", "What you allow or deny here, or with `yard allow` and `yard deny`, is listed here.");
  return table(["Rule", "Effect", "Project", ""], grants.map((grant) => ({ key: `${grant.project.id} ${grant.rule}`, cells: cellsOf(grant) })));
}

/** @type {(fields: FormData, element: HTMLFormElement) => Promise<void>} */
async function submit(fields, element) {
  const project = summaryOf(option("project") || String(fields.get("project")))?.project;
  const rules = String(fields.get("rules")).split(/\s+/).filter(Boolean);
  if (project && rules.length && (await askAndGrant(project, rules, fields.get("effect") === "allow"))) element.reset();
}

/** @type {() => Content} */
function newRuleView() {
  const choices = (projects.value ?? []).filter(({ project }) => !project.workspace).map(({ project }) => h("option", { key: project.id, value: project.id }, project.name));
  const field = h("input", { name: "rules", required: true, autocomplete: "off", placeholder: "host or host:port", "aria-label": "Host to allow or deny" });
  const whose = !option("project") && h("select", { name: "project", "aria-label": "Project of the rule" }, choices);
  const buttons = [h("button", { name: "effect", value: "allow" }, "Allow"), h("button", { name: "effect", value: "deny" }, "Deny")];
  return choices.length > 0 && h("footer", {}, form(submit, field, whose, buttons));
}

/** @type {(log: NetworkLog) => View} */
export const grantsView = (log) => card("Your rules", null, log.resource.value && list(log), newRuleView());
