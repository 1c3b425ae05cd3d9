// Opens the screen that the address names, and keeps it informed.
/** @import {Screen} from "./core/route.js" */
import { offerToken } from "./core/control.js";
import { render } from "./core/dom.js";
import { connection, follow } from "./core/live.js";
import { drawWith, redraw } from "./core/redraw.js";
import { addressOf, routeParts } from "./core/route.js";
import { focusHeading, frameView, titleOf } from "./frame.js";
import { networkScreen } from "./screens/network/screen.js";
import { projectScreen } from "./screens/project/screen.js";
import { projectsScreen } from "./screens/projects.js";
import { diffScreen } from "./screens/review/diff.js";
import { reviewListScreen } from "./screens/review/list.js";
import { auditScreen } from "./screens/runs/audit.js";
import { runsScreen } from "./screens/runs/list.js";
import { recordScreen } from "./screens/runs/record.js";

let screen = projectsScreen();
let visit = 0;
/** @type {AbortController | undefined} */
let subscription;
let listensWhileHidden = false;

/** @type {(parts: string[]) => Screen} */
function screenFor([section, first, second]) {
  if (section === "project" && first) return projectScreen(first);
  if (section === "network") return networkScreen();
  if (section === "runs" && first === "audit") return auditScreen();
  if (section === "runs") return first ? recordScreen(first) : runsScreen();
  if (section === "review") return first ? diffScreen(first, second) : reviewListScreen();
  return projectsScreen();
}

/** @type {() => void} */
function draw() {
  render(/** @type {Element} */ (document.querySelector("#page")), frameView(screen, visit));
  document.title = titleOf(screen);
  screen.drawn?.();
}

/** @type {() => Promise<void>} */
async function takeToken() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", addressOf([]));
  await offerToken(token);
}

/** @type {() => void} */
function openScreen() {
  screen.pause?.();
  document.querySelector("dialog")?.close();
  screen = screenFor(routeParts());
  visit++;
  if (connection.isLive) screen.load?.();
  draw();
}

/**
 * A browser gives all tabs of one server six connections, so only one hidden tab keeps its subscription.
 * @type {() => void}
 */
function adjustSubscription() {
  if (document.hidden && !listensWhileHidden) {
    subscription?.abort();
    subscription = undefined;
  } else if (!subscription) {
    subscription = new AbortController();
    follow({ hear: (event) => screen.hear?.(event), load: () => screen.load?.() }, subscription.signal);
  }
}

addEventListener("hashchange", async () => {
  await takeToken();
  openScreen();
  scrollTo(0, 0);
  focusHeading();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) screen.pause?.();
  else if (subscription) screen.load?.();
  adjustSubscription();
});

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select");
  const filter = document.querySelector("input[type=search]");
  if (event.key !== "/" || isTyping || !(filter instanceof HTMLElement)) return;
  event.preventDefault();
  filter.focus();
});

await takeToken();
drawWith(draw);
openScreen();
adjustSubscription();
navigator.locks.request("hidden listener", () => {
  listensWhileHidden = true;
  adjustSubscription();
  redraw();
  // The lock is held until the tab closes.
  return new Promise(() => {});
});
