// Which secret went where, from the audit log. The page has no way to ask for a value.
/** @import {Content} from "../../core/dom.js" */
/** @import {AuditEntry} from "../../core/protocol.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { endpoint, moment } from "../../core/format.js";
import { Resource } from "../../core/resource.js";
import { card, empty, table, whenLoaded } from "../../parts/widgets.js";
import { projectOfEntry } from "../runs/audit.js";
import { isChosen } from "./network-log.js";

const SEARCHED_ENTRIES = 2000;

/** @typedef {{key: string, secret: string, to: string, count: number, newest: AuditEntry}} Use */

/** @type {(entries: AuditEntry[]) => Use[]} */
function sumUp(entries) {
  /** @type {Map<string, Use>} */
  const uses = new Map();
  for (const entry of entries.toReversed()) {
    const secret = String(entry.secret);
    const to = endpoint(String(entry.host), Number(entry.port));
    const key = [secret, to, entry.path, entry.workspace].join(" ");
    const use = uses.get(key) ?? { key, secret, to, count: 0, newest: entry };
    use.count += Number(entry.count);
    uses.set(key, use);
  }
  return [...uses.values()];
}

/** @type {(result: {uses: Use[], more: boolean}) => Content} */
function list({ uses, more }) {
  const rows = uses
    .filter(({ newest }) => isChosen(projectOfEntry(newest).project))
    .map(({ key, secret, to, count, newest }) => ({
      key,
      cells: [h("code", {}, secret), [h("span.mono", {}, to), h("p.muted", {}, `from ${projectOfEntry(newest).label}`)], count, moment(newest.time)],
    }));
  const none = empty("No secret has been sent", "Define one with `yard secret set`, and name it under `secrets` in yard.yaml.");
  return [
    rows.length ? table(["Secret", "Sent to", "#Times", "Last"], rows) : none,
    more && h("footer.muted", {}, `This covers the newest ${SEARCHED_ENTRIES} uses in the audit log.`),
  ];
}

/** @type {() => {view: () => Content, refresh: () => void}} */
export function secretsPanel() {
  const uses = new Resource(async () => {
    const { entries, more } = await call("audit", { all: true, event: "secret-use", count: SEARCHED_ENTRIES });
    return { uses: sumUp(entries), more };
  }, 2000);
  return { view: () => card("Secrets sent", null, whenLoaded(uses, list)), refresh: () => uses.refresh() };
}
