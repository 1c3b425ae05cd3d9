// What the VMs reach and are refused, as it happens.
/** @import {Screen} from "../../core/route.js" */
import { h } from "../../core/dom.js";
import { isStored } from "../../core/live.js";
import { projectSelect } from "../../parts/vm.js";
import { heading } from "../../parts/widgets.js";
import { approvalsView } from "./approvals.js";
import { destinationsView } from "./destinations.js";
import { grantsView } from "./grants.js";
import { NetworkLog } from "./network-log.js";
import { secretsPanel } from "./secrets.js";

/** @type {() => Screen} */
export function networkScreen() {
  const log = new NetworkLog();
  const secrets = secretsPanel();
  return {
    title: () => "Network",
    view: () => [
      heading("Network", "What each VM has tried to reach", projectSelect()),
      approvalsView(),
      destinationsView(log),
      h("div.columns", {}, grantsView(log), secrets.view()),
    ],
    load() {
      log.reload();
      secrets.refresh();
    },
    hear(event) {
      log.hear(event);
      if (isStored(event, "audit")) secrets.refresh();
    },
  };
}
