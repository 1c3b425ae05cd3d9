// One changed file: its marks, and its lines once it is opened.
/** @import {Content, View} from "../../core/dom.js" */
/** @import {Change} from "../../core/protocol.js" */
import { h } from "../../core/dom.js";
import { counted, spellOut } from "../../core/format.js";
import { redraw } from "../../core/redraw.js";
import { addressOf, option, routeParts } from "../../core/route.js";
import { patchView } from "../../parts/patch.js";
import { badge, prose } from "../../parts/widgets.js";

// A patch is drawn so many lines at a time, since a guest can write millions.
const LINES_AT_ONCE = 3000;

/** @type {(change: Change) => Content} */
function marksOf({ path, risk, conflict, refused, merged, patch_cut: isCut }) {
  // The rest is not fetched into this diff, since it could be of a later state than the digest.
  const alone = !option("path") && h("a", { href: addressOf(routeParts(), { path }) }, "Review this file by itself.");
  return [
    isCut && h("p", {}, badge("warn", "cut short"), " Not all of its lines are shown. ", alone),
    risk && h("p", {}, badge("warn", "risk"), " ", prose(risk)),
    conflict && h("p", {}, badge("bad", "conflict"), " ", prose(conflict)),
    refused && h("p", {}, badge("bad", "refused"), " ", prose(refused)),
    merged && h("p", {}, badge("info", "merged"), " with your edits"),
  ];
}

export class ChangedFile {
  /** @type {View | undefined} */
  #drawn;
  /** @type {Content} */
  #body;
  #shownLines = LINES_AT_ONCE;

  /**
   * It is chosen from the start only if there is no reason to look twice.
   * @param {Change} change
   * @param {{isOpen: boolean, isNew: boolean}} state `isNew` if it differs from what the user last saw
   */
  constructor(change, { isOpen, isNew }) {
    this.change = change;
    this.canBeApplied = !change.conflict && !change.refused;
    this.isChosen = this.canBeApplied && !change.risk && !change.patch_cut && !isNew;
    this.isOpen = isOpen;
    this.isNew = isNew;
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

  /** @returns {Content} */
  #drawBody() {
    const { patch, patch_cut: isCut, binary, refused } = this.change;
    const why = binary ? "A binary file." : refused ? "yard will not write this file." : "No line differs.";
    if (!patch) return !isCut && h("p.padded.muted", {}, why);
    const lines = patch.replace(/\n$/, "").split("\n");
    const onclick = () => {
      this.#shownLines += LINES_AT_ONCE;
      this.#body = undefined;
      this.set({});
    };
    const left = lines.length - this.#shownLines;
    const more = left > 0 && h("p.padded", {}, h("button", { type: "button", onclick }, `Show more of the other ${counted(left, "line")}`));
    return [patchView(lines.slice(0, this.#shownLines)), more];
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
    if (isOpen) this.#body ??= this.#drawBody();
    const news = this.isNew && h("p", {}, badge("info", "new"), " in this diff since you last looked");
    const header = h("header", {}, box, h("div.about", {}, name, news, marksOf(change)), h("span.muted", {}, kind), size);
    return h(change.risk ? "li.file.risky" : "li.file", { key: change.path }, header, isOpen && this.#body);
  }
}
