/** @import {Failure} from "./control.js" */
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
  #isLoading = false;
  #isStale = false;
  #load;
  #pauseMs;

  /**
   * @param {() => Promise<Value>} load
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
        this.value = await this.#load();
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
