/** @import {View} from "../core/dom.js" */
import { h } from "../core/dom.js";
import { spellOut } from "../core/format.js";
import { Lines } from "./lines.js";

/** @type {Record<string, string>} */
const LOOKS = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/**
 * Each line begins with its sign. After a hunk's header, the margin has each line's new number.
 * @type {(texts: string[]) => View}
 */
export function patchView(texts) {
  const lines = new Lines();
  let next = 0;
  for (const text of texts) {
    const look = LOOKS[text.charAt(0)] ?? "context";
    if (look === "hunk") next = Number(/^@@ \S+ \+(\d+)/.exec(text)?.[1] ?? next);
    const isNumbered = next > 0 && (look === "added" || look === "context");
    lines.add({ text: spellOut(text), look, margin: isNumbered ? String(next++) : "" });
  }
  return h("div.lines.patch", {}, lines.view());
}
