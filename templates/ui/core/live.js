// The page's one subscription, and what all screens know through it.
/** @import {Failure} from "./control.js" */
/** @import {Project, Summary, Usage, YardEvent} from "./protocol.js" */
import { asFailure, call, stream } from "./control.js";
import { redraw } from "./redraw.js";
import { Resource } from "./resource.js";

const TOPICS = ["state", "policy", "ports", "network", "egress", "approvals", "usage", "containers", "stored"];
const RETRY_MS = 1000;
// Longer than `ls` waits for a VM.
const SECOND_LOOK_MS = 8000;
export const HISTORY_MS = 3 * 60 * 1000;

/** @type {number | undefined} */
let nextLook;

/** @type {Resource<Summary[]>} */
export const projects = new Resource(async () => {
  // No event says that a VM answers again, or that a failed request would now succeed.
  clearTimeout(nextLook);
  nextLook = setTimeout(() => {
    if (connection.isLive && (projects.failure || projects.value?.some(({ state }) => state === "unresponsive"))) projects.refresh();
  }, SECOND_LOOK_MS);
  return (await call("ls")).projects.sort(byFamily);
}, 400);
export const approvals = new Resource(async () => (await call("approvals")).approvals);
/** @type {Map<string, (Usage & {time: number})[]>} The latest samples, by the id of a project or a run. */
export const usage = new Map();
/** @type {{isLive: boolean, failure?: Failure | undefined}} */
export const connection = { isLive: false };

/** @type {(id: string | undefined) => Summary | undefined} */
export const summaryOf = (id) => projects.value?.find(({ project }) => project.id === id);
/**
 * The project that a record names may have been removed, or made anew with another id.
 * @type {(recorded: Project) => Project | undefined}
 */
export const presentProject = ({ path, workspace }) =>
  projects.value?.find(({ project }) => project.path === path && project.workspace === workspace)?.project;
/** @type {(project: Project) => string} */
export const nameOf = (project) => (project.workspace ? `${project.name} / ${project.workspace}` : project.name);
/** @type {(event: YardEvent, ...kinds: string[]) => boolean} */
export const isStored = (event, ...kinds) => event.topic === "stored" && kinds.includes(event.data.kind);

/**
 * Each project is followed by its workspaces.
 * @type {(one: Summary, other: Summary) => number}
 */
function byFamily({ project: one }, { project: other }) {
  /** @type {(a?: string, b?: string) => number} */
  const compare = (a = "", b = "") => a.localeCompare(b, undefined, { numeric: true });
  return compare(one.name, other.name) || compare(one.path, other.path) || compare(one.workspace, other.workspace);
}

/** @type {(event: YardEvent) => void} */
function note(event) {
  const id = event.run ?? event.project?.id ?? "";
  if (event.topic === "usage") {
    const recent = (usage.get(id) ?? []).filter(({ time }) => time > event.time - HISTORY_MS);
    usage.set(id, [...recent, { ...event.data, time: event.time }]);
  }
  if (event.topic === "state") {
    usage.delete(id);
    const summary = summaryOf(id);
    if (summary) Object.assign(summary, event.data);
  }
  if (event.topic === "approvals") approvals.refresh();
  if (["state", "ports", "policy"].includes(event.topic) || isStored(event, "projects", "runs")) projects.refresh();
}

/** @typedef {{hear: (event: YardEvent) => void, load: () => void}} Follower */

/** @type {(follower: Follower, signal: AbortSignal) => Promise<void>} */
async function subscribe(follower, signal) {
  for await (const message of stream({ op: "subscribe", all: true, runs: true, topics: TOPICS }, signal)) {
    // Whatever happened while nobody listened must be asked for.
    if (message.type === "result" || message.type === "missed") {
      Object.assign(connection, { isLive: true, failure: undefined });
      projects.refresh();
      approvals.refresh();
      follower.load();
    } else if (message.type === "event") {
      note(message);
      follower.hear(message);
    }
    redraw();
  }
}

/**
 * Subscribes, and does so again after each loss, until the signal.
 * @type {(follower: Follower, signal: AbortSignal) => Promise<void>}
 */
export async function follow(follower, signal) {
  while (!signal.aborted) {
    const thrown = await subscribe(follower, signal).catch(asFailure);
    if (signal.aborted) return;
    Object.assign(connection, { isLive: false, failure: thrown ?? asFailure("yardd has ended") });
    redraw();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
