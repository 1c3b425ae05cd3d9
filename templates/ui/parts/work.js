// What the user has set going: its progress, and then its notices or its error.
/** @import {Failure, Operations} from "../core/control.js" */
/** @import {View} from "../core/dom.js" */
import { asFailure, call } from "../core/control.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { explain, prose } from "./widgets.js";

const SUCCESS_SHOWN_MS = 5000;
const NOTICES_SHOWN_MS = 30000;
// A browser has six connections to a server, and slow work must leave some for answers and stops.
const SLOW_OPERATIONS = new Set(["up", "snapshot"]);
const SLOW_AT_ONCE = 3;

/**
 * @typedef {object} Work
 * @property {string} doing such as "Starting app"
 * @property {string} done such as "Started app"
 * @property {string} [subject] for `isBusy`
 * @typedef {Work & {number: number, isOver: boolean, progress: string, notices: string[], failure?: Failure}} Report
 */

/** @type {Set<Report>} */
const reports = new Set();
let lastNumber = 0;

/** @type {(subject: string) => boolean} */
export const isBusy = (subject) => [...reports].some((report) => report.subject === subject && !report.isOver);

/** @type {(report: Report) => void} */
function dismiss(report) {
  reports.delete(report);
  redraw();
}

/** @type {Set<Promise<unknown>>} */
const slowCalls = new Set();

/**
 * @template Result
 * @param {Report} report
 * @param {() => Promise<Result>} begin
 * @returns {Promise<Result>}
 */
async function inTurn(report, begin) {
  while (slowCalls.size >= SLOW_AT_ONCE) {
    report.progress = "Waiting for other work";
    await Promise.race(slowCalls).catch(() => {});
  }
  /** @type {Promise<Result>} */
  const result = begin().finally(() => slowCalls.delete(result));
  slowCalls.add(result);
  return result;
}

/**
 * Gives the result, or nothing after a failure, which it has then shown.
 * @template {keyof Operations} Name
 * @param {Work} work
 * @param {Name} op
 * @param {object} [fields]
 * @returns {Promise<Operations[Name] | undefined>}
 */
export async function perform(work, op, fields) {
  /** @type {Report} */
  const report = { ...work, number: ++lastNumber, isOver: false, progress: "", notices: [] };
  reports.add(report);
  redraw();
  const begin = () =>
    call(op, fields, (message) => {
      if (message.type === "notice") report.notices.push(message.text);
      else if ("text" in message) report.progress = message.text;
      redraw();
    });
  try {
    const result = await (SLOW_OPERATIONS.has(op) ? inTurn(report, begin) : begin());
    setTimeout(() => dismiss(report), report.notices.length ? NOTICES_SHOWN_MS : SUCCESS_SHOWN_MS);
    return result;
  } catch (error) {
    report.failure = asFailure(error);
    return undefined;
  } finally {
    report.isOver = true;
    redraw();
  }
}

/** @type {(report: Report) => View} */
function reportView(report) {
  const key = report.number;
  if (!report.isOver)
    return h("div.toast", { key }, h("strong", {}, h("span.spinner"), `${report.doing}…`), h("p.muted", {}, prose(report.progress)));
  const close = h("button.close", { type: "button", "aria-label": "Dismiss", onclick: () => dismiss(report) }, "×");
  const notices = report.notices.map((notice) => h("p", {}, prose(notice)));
  if (!report.failure) return h("div.toast.good", { key }, h("strong", {}, report.done), notices, close);
  return h("div.toast.bad", { key, role: "alert" }, h("strong", {}, `${report.doing} failed`), explain(report.failure), notices, close);
}

/** @type {() => View} */
export const workView = () => h("div.toasts", { "aria-live": "polite" }, [...reports].map(reportView));
