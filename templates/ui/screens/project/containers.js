// A project's containers, and the log of the one that is chosen.
/** @import {Content, Contents} from "../../core/dom.js" */
/** @import {Container, Summary} from "../../core/protocol.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { Resource } from "../../core/resource.js";
import { option, setOption } from "../../core/route.js";
import { portLinks } from "../../parts/vm.js";
import { badge, card, empty, table, whenLoaded } from "../../parts/widgets.js";
import { Log } from "./log.js";

/** @type {(container: Container) => Content} */
function stateCell({ state, health, exit_code: code }) {
  if (state === "exited") return badge(code ? "bad" : "quiet", `exited with ${code}`);
  if (state !== "running") return badge("quiet", state);
  return [badge("good", state), health && [" ", badge(health === "unhealthy" ? "bad" : "quiet", health)]];
}

/**
 * The log that is being read stays, also when its container has been removed.
 * @type {(containers: Container[], shown: Container | undefined) => Container | undefined}
 */
function chosenOf(containers, shown) {
  const wanted = option("container") || shown?.name;
  return containers.find(({ name }) => name === wanted) ?? shown ?? containers.find(({ state }) => state === "running") ?? containers[0];
}

/**
 * @param {string} id
 * @returns {{view: (summary: Summary) => Content, load: () => void, refresh: () => void, drawn: () => void, pause: () => void}}
 */
export function containersPanel(id) {
  const log = new Log(id);
  let isPaused = false;
  const containers = new Resource(async () => {
    const listed = (await call("containers", { id })).containers.sort((one, other) => one.name.localeCompare(other.name));
    if (!isPaused) log.show(chosenOf(listed, log.container));
    return listed;
  }, 500);

  /** @type {(container: Container, summary: Summary) => Contents} */
  function cellsOf(container, summary) {
    const choose = () => {
      setOption("container", container.name);
      log.show(container);
    };
    const pressed = String(container.id === log.container?.id);
    const published = summary.ports.filter((port) =>
      container.ports.some((own) => own.guest_port === port.guest_port && own.transport === port.transport),
    );
    return [
      h("strong", {}, container.name),
      stateCell(container),
      h("span.muted", {}, container.image),
      moment(container.started),
      container.state === "running" && portLinks(published),
      h("button", { type: "button", "aria-pressed": pressed, "aria-label": `Log of ${container.name}`, onclick: choose }, "Log"),
    ];
  }

  /** @type {(listed: Container[], summary: Summary) => Content} */
  function list(listed, summary) {
    if (summary.state !== "running") return empty(`The VM is ${summary.state}`, "Its containers show here while it runs. Looking at this page never starts it.");
    const yard = summary.project.workspace ? `yard -w ${summary.project.workspace}` : "yard";
    if (!listed.length) return empty("No containers", `In the project's folder, run \`${yard} box -- docker compose up\`.`);
    const rows = listed.map((container) => ({ key: container.id, cells: cellsOf(container, summary) }));
    return [table(["Name", "State", "Image", "Started", "Ports", ""], rows), log.view()];
  }

  return {
    view: (summary) => card("Containers", null, whenLoaded(containers, (listed) => list(listed, summary))),
    load() {
      isPaused = document.hidden;
      log.show(undefined);
      containers.refresh();
    },
    refresh: () => containers.refresh(),
    drawn: () => log.keepEndInSight(),
    pause() {
      isPaused = true;
      log.stop();
    },
  };
}
