// One changed file: its marks, and its lines once it is opened.
/** @import {Content, View} from "../../core/dom.js" */
/** @import {Change} from "../../core/protocol.js" */
import { h } from "../../core/dom.js";
import { spellOut } from "../../core/format.js";
import { redraw } from "../../core/redraw.js";
import { addressOf, option, routeParts } from "../../core/route.js";
import { patchView } from "../../parts/patch.js";
import { badge, prose } from "../../parts/widgets.js";

/** @type {(change: Change) => Content} */
function marksOf({ risk, conflict, refused, merged }) {
  return [
    risk && h("p", {}, badge("warn", "risk"), " ", prose(risk)),
    conflict && h("p", {}, badge("bad", "conflict"), " ", prose(conflict)),
    refused && h("p", {}, badge("bad", "refused"), " ", prose(refused)),
    merged && h("p", {}, badge("info", "merged"), " with your edits"),
  ];
}

/**
 * Lines that were left out are not fetched into this diff, since they could be of a later state
 * than its digest. They get a diff of their own.
 * @type {(change: Change) => Content}
 */
function bodyOf({ path, patch, patch_cut: isCut, binary, refused }) {
  const alone = h("a", { href: addressOf(routeParts(), { path }) }, "Review this file by itself.");
  const why = binary ? "A binary file." : refused ? "yard will not write this file." : "No line differs.";
  return [
    patch ? patchView(patch.replace(/\n$/, "").split("\n")) : !isCut && h("p.padded.muted", {}, why),
    isCut && h("p.padded", {}, badge("warn", "cut short"), " Not all of its lines are shown. ", !option("path") && alone),
  ];
}

export class ChangedFile {
  /** @type {View | undefined} */
  #drawn;
  /** @type {Content} */
  #body;

  /**
   * @param {Change} change
   * @param {{isChosen: boolean, isOpen: boolean}} state
   */
  constructor(change, { isChosen, isOpen }) {
    this.change = change;
    this.canBeApplied = !change.conflict && !change.refused;
    this.isChosen = isChosen && this.canBeApplied;
    this.isOpen = isOpen;
  }

  /** @param {{isChosen?: boolean, isOpen?: boolean}} state */
  set({ isChosen = this.isChosen, isOpen = this.isOpen }) {
    this.isChosen = isChosen && this.canBeApplied;
    this.isOpen = isOpen;
    this.#drawn = undefined;
    redraw();
  }

  /** @returns {View} the same one until `set`, so that a drawing skips the files that have not changed */
  view() {
    this.#drawn ??= this.#draw();
    return this.#drawn;
  }

  /** @returns {View} */
  #draw() {
    const { change, isChosen, isOpen } = this;
    const path = spellOut(change.path);
    const onchange = () => this.set({ isChosen: !this.isChosen });
    const box = h("input", { type: "checkbox", checked: isChosen, disabled: !this.canBeApplied, "aria-label": `Apply ${path}`, onchange });
    const onclick = () => this.set({ isOpen: !this.isOpen });
    const name = h("button.opener", { type: "button", "aria-expanded": String(isOpen), onclick }, change.from && `${spellOut(change.from)} → `, path);
    const modes = change.old_mode && change.new_mode && change.old_mode !== change.new_mode && `mode ${change.old_mode} → ${change.new_mode}`;
    const kind = [change.change, change.kind === "link" && "link", change.binary && "binary", modes].filter(Boolean).join(", ");
    const size = h("span.size", {}, h("span.plus", {}, `+${change.added_lines}`), " ", h("span.minus", {}, `−${change.removed_lines}`));
    if (isOpen) this.#body ??= bodyOf(change);
    const header = h("header", {}, box, h("div.about", {}, name, marksOf(change)), h("span.muted", {}, kind), size);
    return h(change.risk ? "li.file.risky" : "li.file", { key: change.path }, header, isOpen && this.#body);
  }
}
