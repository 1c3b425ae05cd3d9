/** @import {Failure} from "../../core/control.js" */
/** @import {Content} from "../../core/dom.js" */
/** @import {Container} from "../../core/protocol.js" */
import { asFailure, stream } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { plainLine } from "../../core/format.js";
import { connection } from "../../core/live.js";
import { redraw } from "../../core/redraw.js";
import { option } from "../../core/route.js";
import { Lines } from "../../parts/lines.js";
import { callout, explain, searchBox } from "../../parts/widgets.js";

const KEPT_LINES = 10000;
const NEAR_END_PIXELS = 30;

/** @type {(time: number | null) => string} */
const clockOf = (time) => (time ? new Date(time).toTimeString().slice(0, "00:00:00".length) : "");

/** One container's output, as it comes. */
export class Log {
  /** @type {Container | undefined} */
  container;
  #projectId;
  #lines = new Lines();
  #reading = new AbortController();
  #hasEnded = false;
  #followsEnd = true;
  #lastScrollTop = 0;
  /** @type {Failure | undefined} */
  #failure;

  /** @param {string} projectId */
  constructor(projectId) {
    this.#projectId = projectId;
  }

  /**
   * It reads anew for another container, and for one that has been started again.
   * @param {Container | undefined} container
   */
  show(container) {
    if (container?.id === this.container?.id && container?.started === this.container?.started) return;
    this.stop();
    this.container = container;
    this.#lines = new Lines(KEPT_LINES);
    this.#reading = new AbortController();
    this.#hasEnded = false;
    this.#followsEnd = true;
    this.#failure = undefined;
    if (container) this.#read(container.id, this.#reading.signal);
  }

  stop() {
    this.#reading.abort();
  }

  /**
   * @param {string} container
   * @param {AbortSignal} signal
   */
  async #read(container, signal) {
    const lines = this.#lines;
    let failure;
    try {
      for await (const message of stream({ op: "logs", id: this.#projectId, container, tail: KEPT_LINES }, signal)) {
        if (message.type !== "log") continue;
        for (const line of message.lines)
          lines.add({ text: plainLine(line.text), look: line.stream === "stderr" ? "stderr" : "", margin: clockOf(line.time) });
        redraw();
      }
    } catch (error) {
      failure = asFailure(error);
    }
    if (signal.aborted) return;
    this.#failure = failure;
    this.#hasEnded = true;
    redraw();
  }

  keepEndInSight() {
    const element = document.querySelector(".log");
    if (element && this.#followsEnd) element.scrollTop = element.scrollHeight;
  }

  /**
   * Only a move upwards leaves the end, since new lines also put it out of sight.
   * @param {Element} element
   */
  #noteScroll({ scrollTop, scrollHeight, clientHeight }) {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS) this.#followsEnd = true;
    else if (scrollTop < this.#lastScrollTop) this.#followsEnd = false;
    this.#lastScrollTop = scrollTop;
  }

  /** @returns {Content} */
  view() {
    if (!this.container) return null;
    const title = `Log of ${this.container.name}`;
    /** @type {(event: Event) => void} */
    const onscroll = (event) => this.#noteScroll(/** @type {Element} */ (event.currentTarget));
    const lines = this.#lines.isEmpty ? h("p.muted", {}, "It has printed nothing.") : this.#lines.view(option("q"));
    return [
      h("header", {}, h("h3", {}, title, h("span.muted", {}, this.#hasEnded ? " · ended" : " · live")), searchBox("Filter lines")),
      this.#failure && connection.isLive && callout("bad", explain(this.#failure)),
      h("div.lines.log", { key: this.container.id, role: "region", "aria-label": title, tabindex: 0, onscroll }, lines),
    ];
  }
}
