/** @import {Destination, Grant, Message, Project, YardEvent} from "../../core/protocol.js" */
import { call } from "../../core/control.js";
import { isStored, summaryOf } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { option } from "../../core/route.js";
import { destinationKey } from "../../parts/traffic.js";

const KEPT_OF_RUNS = 1000;

/**
 * @typedef {Destination & {project: Project, run?: string}} Entry
 * @typedef {{project: Project, destinations: Destination[], grants: Grant[]}} ProjectLog
 */

/** @type {(entry: Entry) => string} */
export const entryKey = (entry) => `${entry.run ?? entry.project.id} ${destinationKey(entry)}`;

/**
 * Whether the screen is about that project. A run has no project's id, only its path.
 * @type {(project: Project) => boolean}
 */
export function isChosen({ id, path }) {
  const chosen = option("project");
  return !chosen || (id ? id === chosen : path === summaryOf(chosen)?.project.path);
}

/** The destinations and grants of all projects. After the first load, only a project with news is asked again. */
export class NetworkLog {
  /** @type {Map<string, ProjectLog>} */
  #logs = new Map();
  /** @type {Map<string, Project>} */
  #changed = new Map();
  /** @type {Map<string, Entry>} A run's traffic comes only as events, until its record has it. */
  #ofRuns = new Map();
  #needsAll = true;
  /** @type {Message[]} */
  #remarks = [];

  // One request at a time, so that an older answer never replaces a newer.
  resource = new Resource(async (hear) => {
    if (this.#needsAll) await this.#loadAll();
    for (const project of [...this.#changed.values()]) {
      this.#changed.delete(project.id);
      // A project that has just been removed gives an error, and an event that follows.
      const log = await call("net", { id: project.id }).catch(() => undefined);
      if (log) this.#logs.set(project.id, { project, ...log });
    }
    this.#remarks.forEach(hear);
    return this;
  }, 400);

  reload() {
    this.#needsAll = true;
    this.resource.refresh();
  }

  async #loadAll() {
    this.#needsAll = false;
    this.#remarks = [];
    const { destinations, grants } = await call("net", { all: true }, (message) => this.#remarks.push(message));
    this.#logs.clear();
    for (const entry of destinations) if (entry.project) this.#logOf(entry.project).destinations.push(entry);
    for (const grant of grants) if (grant.project) this.#logOf(grant.project).grants.push(grant);
  }

  /**
   * @param {Project} project
   * @returns {ProjectLog}
   */
  #logOf(project) {
    const log = this.#logs.get(project.id) ?? { project, destinations: [], grants: [] };
    this.#logs.set(project.id, log);
    return log;
  }

  /** @param {Entry} entry */
  #addOfRun(entry) {
    this.#ofRuns.set(entryKey(entry), entry);
    const [oldest = ""] = this.#ofRuns.keys();
    if (this.#ofRuns.size > KEPT_OF_RUNS) this.#ofRuns.delete(oldest);
  }

  /** @param {YardEvent} event */
  hear(event) {
    const { project, run } = event;
    if (isStored(event, "projects")) this.reload();
    if (!project) return;
    if (run && event.topic === "network") {
      for (const destination of event.data.destinations) this.#addOfRun({ ...destination, project, run });
    } else if (!run && (event.topic === "network" || event.topic === "policy")) {
      this.#changed.set(project.id, project);
      this.resource.refresh();
    }
  }

  /** @returns {Entry[]} those of the chosen project, newest first */
  entries() {
    const own = [...this.#logs.values()].flatMap(({ project, destinations }) => destinations.map((entry) => ({ ...entry, project })));
    return [...own, ...this.#ofRuns.values()].filter(({ project }) => isChosen(project)).sort((one, other) => other.last - one.last);
  }

  /** @returns {(Grant & {project: Project})[]} for a workspace, those of its project, which it shares */
  grants() {
    const owner = summaryOf(option("project"))?.project.parent ?? option("project");
    const logs = [...this.#logs.values()].filter(({ project }) => (owner ? project.id === owner : !project.workspace));
    return logs.flatMap(({ project, grants }) => grants.map((grant) => ({ ...grant, project })));
  }
}
