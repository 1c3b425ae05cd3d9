/** @import {Content, Contents} from "../../core/dom.js" */
/** @import {Snapshot} from "../../core/protocol.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { bytes, moment } from "../../core/format.js";
import { Resource } from "../../core/resource.js";
import { confirm } from "../../parts/confirm.js";
import { badge, button, card, empty, form, prose, table, whenLoaded } from "../../parts/widgets.js";
import { isBusy, perform } from "../../parts/work.js";

/** @type {(id: string) => {view: () => Content, refresh: () => void}} */
export function snapshotsPanel(id) {
  const snapshots = new Resource(async () => (await call("snapshot", { id, action: "ls" })).snapshots);

  /** @type {(action: string, name: string, doing: string, done: string) => Promise<unknown>} */
  const change = (action, name, doing, done) =>
    perform({ doing: `${doing} ${name}`, done: `${done} ${name}`, subject: id }, "snapshot", { id, action, name });

  /** @type {(fields: FormData, element: HTMLFormElement) => Promise<void>} */
  async function save(fields, element) {
    if (await change("save", String(fields.get("name")).trim(), "Saving", "Saved")) element.reset();
  }

  /** @type {(name: string) => Promise<void>} */
  async function restore(name) {
    const loss = h("p", {}, "The VM's images, volumes and home folder go back to how they were then. What has changed in them since is lost.");
    if (await confirm(`Restore ${name}?`, "Restore", loss)) await change("restore", name, "Restoring", "Restored");
  }

  /** @type {(name: string) => Promise<void>} */
  async function remove(name) {
    const loss = h("p", {}, "It can no longer be restored. The VM's present data stays.");
    if (await confirm(`Delete ${name}?`, "Delete", loss)) await change("rm", name, "Deleting", "Deleted");
  }

  /** @type {(snapshot: Snapshot) => Contents} */
  const cellsOf = ({ name, created, bytes: size, damaged, problem = "" }) => [
    [h("strong", {}, name), damaged && h("p", {}, badge("bad", "damaged"), " ", prose(problem))],
    moment(created),
    bytes(size),
    [
      button("Restore", () => restore(name), { about: name, isOff: damaged || isBusy(id) }),
      button("Delete", () => remove(name), { about: name, isOff: isBusy(id) }),
    ],
  ];

  /** @type {(listed: Snapshot[]) => Content} */
  function list(listed) {
    if (!listed.length) return empty("No snapshots", "Save one to keep the VM's images and volumes as they are now.");
    return table(["Name", "Saved", "#Size", ""], listed.map((snapshot) => ({ key: snapshot.name, cells: cellsOf(snapshot) })));
  }

  const field = h("input", { name: "name", required: true, autocomplete: "off", placeholder: "Name", "aria-label": "Name of a new snapshot" });
  return {
    view: () => card("Snapshots", form(save, field, h("button", {}, "Save")), whenLoaded(snapshots, list)),
    refresh: () => snapshots.refresh(),
  };
}
