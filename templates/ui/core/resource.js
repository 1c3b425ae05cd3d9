/** @import {Failure} from "./control.js" */
/** @import {Message} from "./protocol.js" */
import { asFailure } from "./control.js";
import { redraw } from "./redraw.js";

/**
 * Something that the page asks yardd for, and asks for again when an event says that it has changed.
 * @template Value
 */
export class Resource {
  /** @type {Value | undefined} */
  value;
  /** @type {Failure | undefined} */
  failure;
  /** @type {string[]} What yardd has remarked on the value, such as a damaged record that it left out. */
  notices = [];
  #isLoading = false;
  #isStale = false;
  #load;
  #pauseMs;

  /**
   * @param {(hear: (message: Message) => void) => Promise<Value>} load
   * @param {number} [pauseMs] the least time between two loads, however many events come
   */
  constructor(load, pauseMs = 200) {
    this.#load = load;
    this.#pauseMs = pauseMs;
  }

  /** @returns {Promise<void>} */
  async refresh() {
    this.#isStale = true;
    if (this.#isLoading) return;
    this.#isLoading = true;
    while (this.#isStale) {
      this.#isStale = false;
      try {
        /** @type {string[]} */
        const notices = [];
        this.value = await this.#load((message) => message.type === "notice" && notices.push(message.text));
        this.notices = notices;
        this.failure = undefined;
      } catch (error) {
        this.failure = asFailure(error);
      }
      redraw();
      await new Promise((resolve) => setTimeout(resolve, this.#pauseMs));
    }
    this.#isLoading = false;
  }
}
