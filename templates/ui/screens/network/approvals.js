// Connections that wait for the user's answer.
/** @import {Content, Contents} from "../../core/dom.js" */
/** @import {Approval} from "../../core/protocol.js" */
import { h } from "../../core/dom.js";
import { endpoint, moment } from "../../core/format.js";
import { approvals, nameOf } from "../../core/live.js";
import { redraw } from "../../core/redraw.js";
import { confirm } from "../../parts/confirm.js";
import { button, card, table } from "../../parts/widgets.js";
import { isBusy, perform } from "../../parts/work.js";

const HOUR_SECONDS = 3600;
// A guest decides when rows come and go, so one that has just moved under the pointer takes no click.
const SETTLING_MS = 700;

/** @type {Map<string, {place: number, since: number}>} */
let places = new Map();

/** @type {(waiting: Approval[]) => void} */
function notePlaces(waiting) {
  const before = places;
  places = new Map();
  waiting.forEach(({ id }, place) => {
    const known = before.get(id);
    if (known?.place !== place) setTimeout(redraw, SETTLING_MS + 20);
    places.set(id, known?.place === place ? known : { place, since: performance.now() });
  });
}

/** @type {(approval: Approval) => Contents} */
function cellsOf({ id, project, host, port, connections, until }) {
  const about = endpoint(host, port);
  const isOff = isBusy(id) || performance.now() - (places.get(id)?.since ?? 0) < SETTLING_MS;
  /** @type {(allow: boolean, seconds: number) => () => unknown} */
  const answer = (allow, seconds) => () => {
    const [doing, done] = allow ? ["Approving", "Approved"] : ["Rejecting", "Rejected"];
    return perform({ doing: `${doing} ${about}`, done: `${done} ${about}`, subject: id }, "decide", { approval: id, allow, seconds });
  };
  const approveForAnHour = async () => {
    const effect = h("p", {}, `Code in ${nameOf(project)} can then send anything there.`);
    if (await confirm(`Approve ${about} for an hour?`, "Approve", effect)) answer(true, HOUR_SECONDS)();
  };
  const buttons = [
    button("Approve once", answer(true, 0), { about, isOff, look: "primary" }),
    button("Approve for an hour", approveForAnHour, { about, isOff }),
    button("Reject", answer(false, 0), { about, isOff }),
  ];
  return [h("strong.mono", {}, about), nameOf(project), connections, moment(until), buttons];
}

/**
 * No filter hides one of these.
 * @type {() => Content}
 */
export function approvalsView() {
  const waiting = approvals.value ?? [];
  notePlaces(waiting);
  const rows = waiting.map((approval) => ({ key: approval.id, cells: cellsOf(approval) }));
  const columns = ["Host", "Project", "#Connections", "Waits until", ""];
  return waiting.length > 0 && h("div.attention", {}, card("Waiting for your answer", null, table(columns, rows)));
}
