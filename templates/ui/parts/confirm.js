/** @import {Content} from "../core/dom.js" */
import { h, render } from "../core/dom.js";

/**
 * Asks before a step that loses something or gives the VM more. Escape and Enter both say no.
 * @type {(question: string, verb: string, consequences: Content) => Promise<boolean>}
 */
export function confirm(question, verb, consequences) {
  const dialog = document.createElement("dialog");
  dialog.setAttribute("aria-label", question);
  const no = h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, "Cancel");
  const yes = h("button.danger", { type: "button", onclick: () => dialog.close("yes") }, verb);
  render(dialog, [h("h2", {}, question), h("div.consequences", {}, consequences), h("div.actions", {}, no, yes)]);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
