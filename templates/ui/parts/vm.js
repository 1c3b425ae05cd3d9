// How a VM is shown and steered, alike in the list and on its own screen.
/** @import {Content, View} from "../core/dom.js" */
/** @import {Port, Summary} from "../core/protocol.js" */
/** @import {Tone} from "./widgets.js" */
import { h } from "../core/dom.js";
import { nameOf, projects } from "../core/live.js";
import { confirm } from "./confirm.js";
import { badge, button, optionSelect } from "./widgets.js";
import { isBusy, perform } from "./work.js";

/** @type {Record<string, Tone>} */
const STATE_TONES = { running: "good", starting: "info", stopping: "info", sleeping: "info", failed: "bad", unresponsive: "bad" };

/** @type {(state: string) => View} */
export const stateBadge = (state) => badge(STATE_TONES[state] ?? "quiet", state);

/** @type {() => View} */
export function projectSelect() {
  /** @type {[string, string][]} */
  const choices = (projects.value ?? []).map(({ project }) => [project.id, nameOf(project)]);
  return optionSelect("Project", "project", [["", "All projects"], ...choices]);
}

/** @type {(port: Port) => string} */
function hostOf({ host_addresses: addresses }) {
  const [first = "127.0.0.1"] = addresses;
  if (["127.0.0.1", "0.0.0.0", "::1", "::"].includes(first)) return "localhost";
  return first.includes(":") ? `[${first}]` : first;
}

/** @type {(port: Port) => View} */
function portView(port) {
  const key = `${port.guest_port}/${port.transport}`;
  if (!port.host_port) return h("span.port.muted", { key, title: port.note }, `${key}, not forwarded`);
  const label = port.host_port === port.guest_port ? `${port.host_port}` : `${port.host_port} → ${port.guest_port}`;
  if (port.transport !== "tcp") return h("span.port", { key, title: port.note }, `${label}/${port.transport}`);
  const href = `http://${hostOf(port)}:${port.host_port}/`;
  return h("a.port", { key, href, target: "_blank", rel: "noopener noreferrer", title: port.note }, label);
}

/** @type {(ports: Port[]) => Content} */
export const portLinks = (ports) => ports.length > 0 && h("span.ports", {}, ports.map(portView));

/** @type {(question: string, verb: string) => Promise<boolean>} */
const mayInterrupt = (question, verb) => confirm(question, verb, h("p", {}, "Its containers and commands end. Images, volumes and your files stay."));

/** @type {(summary: Summary) => Promise<void>} */
export async function restart(summary) {
  const { id } = summary.project;
  const name = nameOf(summary.project);
  if (await mayInterrupt(`Restart ${name}?`, "Restart"))
    await perform({ doing: `Restarting ${name}`, done: `Restarted ${name}`, subject: id }, "up", { id, restart: true });
}

/** @type {(summary: Summary) => Content} */
export function powerButtons(summary) {
  const { state, project } = summary;
  const { id } = project;
  const about = nameOf(project);
  const start = () => perform({ doing: `Starting ${about}`, done: `Started ${about}`, subject: id }, "up", { id });
  const sleep = async () => {
    if (await mayInterrupt(`Put ${about} to sleep until it is next used?`, "Sleep"))
      await perform({ doing: `Putting ${about} to sleep`, done: `${about} sleeps`, subject: id }, "sleep", { id });
  };
  const stop = async () => {
    if (state === "sleeping" || (await mayInterrupt(`Stop ${about}?`, "Stop")))
      await perform({ doing: `Stopping ${about}`, done: `Stopped ${about}`, subject: id }, "down", { id });
  };
  const isUp = ["running", "starting", "stopping"].includes(state);
  return [
    isUp
      ? button("Sleep", sleep, { about, isOff: state !== "running" || !summary.capabilities.includes("agent") || isBusy(id) })
      : button("Start", start, { about, isOff: summary.folder_missing || isBusy(id) }),
    button("Stop", stop, { about, isOff: ["stopped", "stopping", "absent"].includes(state) }),
  ];
}
