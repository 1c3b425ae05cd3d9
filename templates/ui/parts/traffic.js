// A destination's cells, alike for a VM that runs and in a run's record.
/** @import {Content} from "../core/dom.js" */
/** @import {Destination} from "../core/protocol.js" */
import { h } from "../core/dom.js";
import { endpoint } from "../core/format.js";
import { badge, prose } from "./widgets.js";

/** @type {(destination: Destination) => string} */
export const destinationKey = ({ host, port, transport, reason }) => `${host} ${port} ${transport} ${reason}`;

/** @type {(destination: Destination) => Content} */
export const hostCell = ({ host, port, transport }) => [
  h("span.mono", {}, endpoint(host, port)),
  transport !== "tcp" && h("span.muted", {}, transport === "dns" ? " look-up" : ` ${transport}`),
];

/** @type {(destination: Destination) => Content} */
export const verdictCell = ({ allowed, reason, advice }) => [
  allowed ? badge("good", "allowed") : badge("bad", "refused"),
  !allowed && [" ", prose(reason)],
  advice && h("p.muted", {}, prose(advice)),
];
