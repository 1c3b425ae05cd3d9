// An edit of yard.yaml that yard does not go by until the user trusts it.
/** @import {Content} from "../../core/dom.js" */
/** @import {Proposal} from "../../core/protocol.js" */
import { call } from "../../core/control.js";
import { h } from "../../core/dom.js";
import { spellOut } from "../../core/format.js";
import { connection } from "../../core/live.js";
import { Resource } from "../../core/resource.js";
import { confirm } from "../../parts/confirm.js";
import { patchView } from "../../parts/patch.js";
import { button, callout, card, explain } from "../../parts/widgets.js";
import { perform } from "../../parts/work.js";

/** @type {(proposal: Proposal) => Content} */
function consequences({ widens }) {
  if (!widens.length) return h("p", {}, "This change does not widen what the VM can reach.");
  return [h("p", {}, "With this change:"), h("ul", {}, widens.map((text) => h("li", {}, spellOut(text))))];
}

/** @type {(id: string) => {view: () => Content, refresh: () => void}} */
export function trustPanel(id) {
  const proposal = new Resource(async () => {
    const result = await call("trust", { id });
    return { ...result, patch: patchView(result.diff) };
  });

  /**
   * The digest is that of what the question shows, so yardd refuses an edit that came after it.
   * @type {(shown: Proposal) => Promise<void>}
   */
  async function trust(shown) {
    if (!(await confirm("Trust this edit?", "Trust", [consequences(shown), patchView(shown.diff)]))) return;
    await perform({ doing: "Trusting yard.yaml", done: "Trusted yard.yaml" }, "trust", { id, approve: shown.digest });
    proposal.refresh();
  }

  /** @type {() => Content} */
  function view() {
    const { value, failure } = proposal;
    if (failure) return connection.isLive && callout("bad", h("div", {}, explain(failure)));
    if (!value?.pending) return null;
    const approve = button("Trust…", () => trust(value), { look: "primary" });
    return card("yard.yaml has an untrusted edit", approve, h("div.padded", {}, consequences(value)), value.patch);
  }

  return { view, refresh: () => proposal.refresh() };
}
