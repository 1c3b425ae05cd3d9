// Many lines of text. They are kept in blocks: a block's view is made once, and the browser lays
// out only those blocks that are in sight.
/** @import {View} from "../core/dom.js" */
import { h } from "../core/dom.js";
import { matches } from "../core/format.js";

const BLOCK_LINES = 100;

/**
 * @typedef {{text: string, look?: string, margin?: string}} Line
 * @typedef {{number: number, lines: Line[], drawn?: {filter: string, view: View} | undefined}} Block
 */

/** @type {(line: Line) => View} */
const lineView = ({ text, look, margin }) => h(look ? `div.${look}` : "div", { "data-margin": margin }, text || " ");

export class Lines {
  /** @type {Block[]} */
  #blocks = [];
  #limit;

  /** @param {number} [limit] about how many of the newest to keep */
  constructor(limit = Infinity) {
    this.#limit = limit;
  }

  /** @returns {boolean} */
  get isEmpty() {
    return this.#blocks.length === 0;
  }

  /** @param {Line} line */
  add(line) {
    let last = this.#blocks.at(-1);
    if (!last || last.lines.length === BLOCK_LINES) {
      last = { number: (last?.number ?? 0) + 1, lines: [] };
      this.#blocks.push(last);
      if ((this.#blocks.length - 1) * BLOCK_LINES > this.#limit) this.#blocks.shift();
    }
    last.lines.push(line);
    last.drawn = undefined;
  }

  /**
   * @param {string} [filter]
   * @returns {View[]}
   */
  view(filter = "") {
    return this.#blocks.map((block) => {
      if (block.drawn?.filter === filter) return block.drawn.view;
      const lines = block.lines.filter(({ text }) => matches(filter, text));
      const view = h(lines.length === BLOCK_LINES ? "div.block" : "div", { key: block.number }, lines.map(lineView));
      block.drawn = { filter, view };
      return view;
    });
  }
}
