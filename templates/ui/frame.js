// What surrounds every screen.
/** @import {Content, View} from "./core/dom.js" */
/** @import {Screen} from "./core/route.js" */
import { h } from "./core/dom.js";
import { counted } from "./core/format.js";
import { approvals, connection } from "./core/live.js";
import { addressOf, routeParts } from "./core/route.js";
import { badge, explain, prose, select } from "./parts/widgets.js";
import { perform, workView } from "./parts/work.js";

const SECTIONS = [
  { name: "projects", label: "Projects" },
  { name: "network", label: "Network" },
  { name: "runs", label: "Runs" },
  { name: "review", label: "Review" },
];

/** @type {(theme: string) => void} */
function setTheme(theme) {
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}
setTheme(localStorage.getItem("theme") ?? "");

/** @type {() => string} */
function currentSection() {
  const [first] = routeParts();
  return SECTIONS.find(({ name }) => name === first)?.name ?? "projects";
}

/** @type {() => View} */
function topBar() {
  const waiting = approvals.value?.length ?? 0;
  const links = SECTIONS.map(({ name, label }) => {
    const count = name === "network" && waiting > 0 && h("span.badge.warn", {}, waiting, h("span.word", {}, " waiting"));
    return h("a", { href: addressOf([name]), "aria-current": name === currentSection() && "page" }, label, count);
  });
  const state = connection.isLive ? badge("good", "live") : badge(connection.failure ? "bad" : "quiet", connection.failure ? "offline" : "connecting");
  const theme = select("Theme", localStorage.getItem("theme") ?? "", [["", "System theme"], ["light", "Light"], ["dark", "Dark"]], setTheme);
  const brand = h("a.brand", { href: addressOf([]) }, h("img", { src: "icon.svg", alt: "" }), "yard");
  return h("header.top", {}, brand, h("nav", { "aria-label": "Screens" }, links), h("div.actions", {}, state, theme));
}

/** @type {() => Content} */
function lossView() {
  const { failure } = connection;
  if (!failure) return null;
  if (failure.code === "server" || failure.code === "token") return h("div.callout.bad", { role: "alert" }, h("div", {}, explain(failure)));
  const start = () => perform({ doing: "Starting yardd", done: "Started yardd" }, "daemon");
  const advice = "VMs keep running, but have no network or ports without it. This page shows what it last knew, and goes on by itself when yardd is back.";
  const text = h("div", {}, h("p", {}, h("strong", {}, "yardd is gone. "), prose(advice)), failure.hint && explain(failure));
  return h("div.callout.bad", { role: "alert" }, text, h("button", { type: "button", onclick: start }, "Start yardd"));
}

/** @type {(screen: Screen) => string} */
export function titleOf(screen) {
  const waiting = approvals.value?.length ?? 0;
  return `${waiting ? `(${counted(waiting, "approval")}) ` : ""}${screen.title()} · yard`;
}

/** @type {() => void} */
export function focusHeading() {
  document.querySelector("h1")?.focus({ preventScroll: true });
}

/**
 * `visit` differs for each screen that is opened, so that none inherits another's fields.
 * @type {(screen: Screen, visit: number) => Content}
 */
export const frameView = (screen, visit) => [
  h("button.skip", { type: "button", onclick: focusHeading }, "Skip to the content"),
  topBar(),
  h("main.stack", { key: visit }, lossView(), screen.view()),
  workView(),
];
