// What holds for a VM now, as `yard status` has it.
/** @import {Content} from "../../core/dom.js" */
/** @import {Project, Share, Status} from "../../core/protocol.js" */
import { h } from "../../core/dom.js";
import { spellOut } from "../../core/format.js";
import { badge, empty, facts, prose } from "../../parts/widgets.js";

/** @type {(texts: string[] | null | undefined) => Content} */
const codes = (texts) => Boolean(texts?.length) && h("span.codes", {}, texts?.map((text) => h("code", {}, spellOut(text))));

/** @type {(texts: string[] | null | undefined) => Content} */
const paragraphs = (texts) => Boolean(texts?.length) && texts?.map((text) => h("p", {}, prose(text)));

/** @type {(share: Share, project: Project) => string} */
const describeShare = ({ path, writable, readonly }, project) =>
  `${project.workspace && path === project.path ? "A private copy of " : ""}\`${path}\` ${writable ? "writable" : "read-only"}${readonly.length ? `, except ${readonly.join(", ")}` : ""}`;

/** @type {(status: Status) => Content} */
export function protectionsView(status) {
  const { isolation, broker, share } = status;
  if (!status.shares) return empty("The VM is not running", "What holds shows here while it runs. `yard up --dry-run` shows what it would get.");
  const confined = Object.entries(status.confinement ?? {}).map(([part, means]) => `${part.replace("_", " ")}: ${means.join(", ") || "none"}`);
  const gaps = status.not_in_force.map(({ text }) => h("p", {}, badge("warn", "not in force"), " ", prose(text)));
  return facts([
    ["Missing", gaps.length > 0 && gaps],
    ["Isolation", isolation && [isolation.tier, status.accel_reason && h("p.muted", {}, prose(status.accel_reason))]],
    ["Backend", status.backend],
    ["Confinement", paragraphs(confined)],
    ["Network", [status.network_mode, broker?.unlisted === "ask" && "; an unlisted host waits for your approval"]],
    ["HTTP rules", paragraphs(broker?.http.map(({ host, methods, paths }) => `\`${host}\` ${methods.join(", ")} on ${paths.join(", ")}`))],
    ["Secrets", codes(broker?.secrets)],
    ["Shared", paragraphs(status.shares.map((one) => describeShare(one, status.project)))],
    ["Hidden", codes(share?.hide)],
    ["Read-only", codes(share?.readonly)],
    ["Guest only", codes(share?.guestOnly)],
    ["Git", share?.git],
    ["Limits", paragraphs(status.limits)],
  ]);
}
