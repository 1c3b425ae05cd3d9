// The small pieces that all screens are made of.
/** @import {Failure} from "../core/control.js" */
/** @import {Attributes, Content, Contents, View} from "../core/dom.js" */
/** @import {Resource} from "../core/resource.js" */
import { h, valueOf } from "../core/dom.js";
import { spellOut } from "../core/format.js";
import { connection } from "../core/live.js";
import { option, setOption } from "../core/route.js";

/** @typedef {"good" | "warn" | "bad" | "quiet" | "info"} Tone */

/**
 * yard's messages put commands between backticks.
 * @type {(text: string) => Contents}
 */
export const prose = (text) =>
  spellOut(text)
    .split("`")
    .map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));

/** @type {(tone: Tone, text: string) => View} */
export const badge = (tone, text) => h(`span.badge.${tone}`, {}, text);

/** @type {(tone: Tone, ...content: Contents) => View} */
export const callout = (tone, ...content) => h(`div.callout.${tone}`, {}, content);

/**
 * A button that is off keeps its place in the keyboard's order, so that the focus is not lost.
 * @type {(label: string, press: () => unknown, options?: {look?: "primary" | "danger", isOff?: boolean, about?: string}) => View}
 */
export function button(label, press, { look, isOff = false, about } = {}) {
  const cannot = isOff || !connection.isLive;
  const attributes = { type: "button", "aria-disabled": cannot && "true", "aria-label": about && `${label} ${about}` };
  return h(look ? `button.${look}` : "button", { ...attributes, onclick: () => cannot || press() }, label);
}

/** @type {(title: Content, subtitle: Content, ...actions: Contents) => View} */
export const heading = (title, subtitle, ...actions) =>
  h("header.heading", {}, h("div", {}, h("h1", { tabindex: -1 }, title), h("p.muted", {}, subtitle)), h("div.actions", {}, actions));

/** @type {(title: string, tools: Content, ...content: Contents) => View} */
export const card = (title, tools, ...content) =>
  h("section.card", { "aria-label": title }, h("header", {}, h("h2", {}, title), h("div.actions", {}, tools)), content);

/** @type {(fact: string, advice: string) => View} */
export const empty = (fact, advice) => h("div.empty", {}, h("strong", {}, fact), h("p", {}, prose(advice)));

/** @type {(failure: Failure) => Contents} */
export const explain = (failure) => [h("p", {}, prose(failure.message)), failure.hint && h("p.hint", {}, "Hint: ", prose(failure.hint))];

/**
 * While yardd is gone, the page says so once, and goes on showing what it last knew.
 * @template Value
 * @param {Resource<Value>} resource
 * @param {(value: Value) => Content} view
 * @returns {Content}
 */
export function whenLoaded(resource, view) {
  if (resource.failure && connection.isLive) return h("div.callout.bad", { role: "alert" }, explain(resource.failure));
  const notices = resource.notices.map((notice) => h("p", {}, prose(notice)));
  if (resource.value !== undefined) return [notices.length > 0 && callout("warn", h("div", {}, notices)), view(resource.value)];
  return !connection.failure && h("p.loading", { role: "status" }, h("span.spinner"), "Loading…");
}

/**
 * In a narrow window, a row becomes a block in which each cell has its column's name. A name that
 * begins with "#" is of a column of numbers, and the column "" holds buttons.
 * @type {(columns: string[], rows: {key: string, cells: Contents}[]) => View}
 */
export function table(columns, rows) {
  const names = columns.map((column) => column.replace("#", ""));
  const looks = columns.map((column) => (column ? (column.startsWith("#") ? ".number" : "") : ".buttons"));
  const headers = names.map((name, index) => h(`th${looks[index]}`, { scope: "col" }, name || h("span.unseen", {}, "Actions")));
  /** @type {(cell: Content, index: number) => View} */
  const cellView = (cell, index) => h(`td${looks[index]}`, { "data-label": names[index] }, h("div", {}, cell));
  const body = rows.map(({ key, cells }) => h("tr", { key }, cells.map(cellView)));
  return h("table", {}, h("thead", {}, h("tr", {}, headers)), h("tbody", {}, body));
}

/**
 * Those without a value are left out.
 * @type {(pairs: [string, Content][]) => View}
 */
export const facts = (pairs) =>
  h("dl", {}, pairs.filter(([, value]) => value).map(([name, value]) => h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))));

/** @type {(label: string, value: string, choices: [string, string][], choose: (value: string) => void) => View} */
export function select(label, value, choices, choose) {
  const options = choices.map(([choice, text]) => h("option", { key: choice, value: choice }, text));
  return h("select", { "aria-label": label, value, onchange: (event) => choose(valueOf(event)) }, options);
}

/**
 * This and the next keep their value in the address.
 * @type {(label: string, name: string, choices: [string, string][]) => View}
 */
export const optionSelect = (label, name, choices) => select(label, option(name), choices, (value) => setOption(name, value));

/** @type {(label: string) => View} */
export const searchBox = (label) =>
  h("input", { type: "search", "aria-label": label, placeholder: label, value: option("q"), oninput: (event) => setOption("q", valueOf(event)) });

/**
 * It calls `submit` with its fields, in place of leaving the page.
 * @type {(submit: (fields: FormData, form: HTMLFormElement) => unknown, ...content: Contents) => View}
 */
export function form(submit, ...content) {
  /** @type {Attributes[string]} */
  const onsubmit = (event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    submit(new FormData(element, /** @type {SubmitEvent} */ (event).submitter), element);
  };
  return h("form.actions", { onsubmit }, content);
}

const PAGE_ROWS = 200;

/**
 * A long list is shown a part at a time.
 * @template Item
 * @param {Item[]} items
 * @param {(items: Item[]) => Content} view
 * @returns {Content}
 */
export function paged(items, view) {
  const count = Math.max(Number(option("rows")) || 0, PAGE_ROWS);
  const more = h("button", { type: "button", onclick: () => setOption("rows", String(count + PAGE_ROWS)) }, "Show more");
  return [view(items.slice(0, count)), items.length > count && h("footer", {}, h("span.muted", {}, `${count} of ${items.length}`), more)];
}
