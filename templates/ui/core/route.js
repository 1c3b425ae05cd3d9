// The address holds all that a reload must bring back: #/SCREEN/PART…?OPTION=VALUE. Opening an
// address only ever shows something, since any page can send the browser to one.
/** @import {Content} from "./dom.js" */
/** @import {YardEvent} from "./protocol.js" */
import { redraw } from "./redraw.js";

/**
 * @typedef {object} Screen
 * @property {() => string} title
 * @property {() => Content} view
 * @property {() => void} [load] asks for all that it shows, at first and after events were lost
 * @property {(event: YardEvent) => void} [hear]
 * @property {() => void} [drawn] follows each drawing
 * @property {() => void} [pause] ends its streams, until the next `load`
 */

/** @type {() => {path: string, options: URLSearchParams}} */
function parse() {
  const [path = "", query = ""] = location.hash.slice(1).split("?");
  return { path, options: new URLSearchParams(query) };
}

/** @type {() => string[]} */
export const routeParts = () => parse().path.split("/").filter(Boolean);
/** @type {(name: string) => string} */
export const option = (name) => parse().options.get(name) ?? "";

/** @type {(parts: string[], options?: Record<string, string>) => string} */
export function addressOf(parts, options = {}) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value)).toString();
  return `#/${parts.join("/")}${query && "?"}${query}`;
}

/**
 * It stays on the same screen, and adds no step to the browser's history.
 * @type {(name: string, value: string) => void}
 */
export function setOption(name, value) {
  history.replaceState(null, "", addressOf(routeParts(), { ...Object.fromEntries(parse().options), [name]: value }));
  redraw();
}
