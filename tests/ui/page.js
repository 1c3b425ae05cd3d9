// The browser's half of the tests in page.sh.
const assert = require("node:assert/strict");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const { eventually, projectId, runChosen, shell, yard } = require("./support/browser.js");

const { ADDRESS, LAUNCHER, ORIGIN, PORT, TOKEN, TREE, UI_PID, YARD_HOME } = process.env;
const read = (path) => fs.readFileSync(path, "utf8");
const workspaceId = () => projectId("-w", "w");
const grants = async () => JSON.parse(await yard("up", "--dry-run", "--json")).network.grants;

async function tabTo(page, name) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    const label = await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
    if (label === name) return;
  }
  assert.fail(`Tab never reaches ${name}`);
}

runChosen({
  async empty_screens_say_what_to_do_and_a_new_project_appears({ go, see, row }) {
    const advice = { network: "No traffic yet", runs: "yard run -- COMMAND", review: "yard workspace new", "project/0123456789ab": "no such project", "": "yard up" };
    for (const [route, text] of Object.entries(advice)) {
      await go(route);
      await see(text);
    }
    await shell("git init -q fresh; cd fresh; echo 'cpus: 1' >yard.yaml; yard trust");
    await see("stopped", row("fresh"));
    await yard("-C", "fresh", "rm", "--force");
    await see("No projects yet");
  },

  async an_edit_shows_as_a_diff_and_only_what_was_read_is_trusted({ go, see, seeNo, press, answer, card }) {
    const allowed = async () => JSON.parse(await yard("up", "--dry-run", "--json")).network.allow.join();
    const edit = (host) => shell('echo "network: {mode: allowlist, allow: [$1]}" >new; mv new yard.yaml', host);
    const proposal = card("yard.yaml has an untrusted edit");
    await go(`project/${await projectId()}`);
    await see("The VM is stopped");
    await edit("site.test");
    await see("+ network: {mode: allowlist, allow: [site.test]}", proposal);
    await see("the VM can connect to site.test", proposal);
    await press("Trust…");
    await edit("other.test");
    await see("other.test", proposal);
    await answer("Trust");
    await see("changed while you were reading it");
    assert.equal(await allowed(), "");
    await press("Trust…");
    await answer("Trust");
    await seeNo("has an untrusted edit");
    assert.equal(await allowed(), "other.test");
  },

  async a_missing_folder_gets_advice_and_no_offer_of_trust({ page, go, see }) {
    const id = await projectId();
    fs.renameSync(process.cwd(), `${process.cwd()}-elsewhere`);
    await go(`project/${id}`);
    await page.reload();
    await see(`yard adopt ${id}`);
    await see("No snapshots");
    assert.equal(await page.getByText("Trust…").count(), 0);
  },

  async hosts_are_allowed_and_denied_and_a_bad_rule_is_explained({ page, go, see, press, answer, row }) {
    const field = page.getByLabel("Host to allow or deny");
    await go("network");
    await field.fill("site.test");
    await press("Allow");
    await page.getByLabel("For how long").selectOption("For an hour");
    await answer("Allow");
    await see("until", row("site.test"));
    assert.ok((await grants())[0].until > Date.now());
    await press("Deny site.test");
    await answer("Cancel");
    assert.equal((await grants())[0].allow, true);
    await press("Deny site.test");
    await answer("Deny");
    await see("denied", row("site.test"));
    await press("Remove site.test");
    await answer("Remove");
    await see("Nothing beyond yard.yaml");
    assert.deepEqual(await grants(), []);
    await yard("allow", "other.test");
    await see("allowed", row("other.test"));
    await field.fill("site.test:99999");
    await field.press("Enter");
    await answer("Allow");
    await see("port", page.getByRole("alert"));
    assert.equal(await field.inputValue(), "site.test:99999");
  },

  async an_error_shows_its_hint({ page, go, see, seeNo, press, answer }) {
    await go("network");
    await page.getByLabel("Host to allow or deny").fill("site.test");
    await press("Allow");
    await answer("Allow");
    await see("nothing can be allowed", page.getByRole("alert"));
    await see("Hint: set it to allowlist", page.getByRole("alert"));
    await press("Dismiss");
    await seeNo("nothing can be allowed");
  },

  async the_audit_log_follows_and_shows_tampering({ go, see, press, row }) {
    await go("runs/audit");
    await see("The log is intact");
    await yard("allow", "other.test");
    await see("audited", row('rules=["other.test"]'));
    await shell('sed -i s/other.test/otter.test/ "$1/audit.log"', YARD_HOME);
    await press("Check again");
    await see("line 2 was edited");
  },

  async chosen_files_are_applied_and_undone_and_a_workspace_is_discarded({ page, go, see, seeNo, press, answer, row }) {
    const file = (name) => page.getByRole("listitem").filter({ has: page.getByLabel(`Apply ${name}`) });
    await go("review");
    await page.getByRole("link", { name: "w", exact: true }).click();
    await see("your shell may load it", page.getByRole("listitem").first());
    await see("+first", file("file"));
    await see("conflict", file("gone"));
    assert.equal(await page.getByLabel("Apply .envrc").isChecked(), false);
    assert.equal(await page.getByLabel("Apply gone").isDisabled(), true);
    await page.getByLabel("Apply left-out").uncheck();
    await press("Apply 2 files");
    await answer("Apply");
    await seeNo("+first");
    assert.equal(await shell("LC_ALL=C ls -A | xargs; head -qn 1 file gone"), ".git file gone new-name yard.yaml\nfirst\nmine");
    assert.equal(await page.getByLabel("Apply left-out").isChecked(), false);

    await press("Undo last apply");
    await answer("Undo");
    await see("+first");
    assert.match(read("file"), /^one/);

    await go("review");
    await see("No run has changed a file");
    await page.goBack();
    await page.getByLabel("Apply file").check();
    await page.getByLabel("Apply new-name").check();
    await page.getByLabel("Apply .envrc").check();
    await press("Apply 3 files");
    await see("your shell may load it", page.getByRole("dialog"));
    await answer("Cancel");
    await press("Discard");
    await answer("Discard");
    await see("No workspaces");
    await page.goBack();
    await see("There is no such workspace");
    await go("runs/audit");
    await see("reviewed / w", row("remove"));
    assert.equal(await shell("LC_ALL=C ls -A | xargs"), ".git file gone old-name yard.yaml");
  },

  async a_file_that_was_not_chosen_does_not_come_along({ page, go, see, press, answer }) {
    await go(`review/${await workspaceId()}`);
    await press("Apply 1 file");
    await answer("Apply");
    await see("would also apply a change to gone/.envrc", page.getByRole("alert"));
    assert.equal(read("gone"), "gone\n");
  },

  async what_the_vm_writes_after_the_diff_is_not_applied({ page, go, see, press, answer }) {
    await go(`review/${await workspaceId()}`);
    await see("+harmless");
    fs.writeFileSync(`${TREE}/script`, "harmful\n");
    await press("Apply 1 file");
    await answer("Apply");
    await see("digest", page.getByRole("alert"));
    await see("+harmful");
    await see("since you last looked");
    assert.equal(await page.getByLabel("Apply script").isChecked(), false);
    assert.equal(fs.existsSync("script"), false);
  },

  async a_huge_patch_is_drawn_in_parts_and_one_that_is_cut_is_not_chosen({ page, go, see, press }) {
    const lineCount = () => page.locator(".patch [data-margin]").count();
    await go(`review/${await workspaceId()}`);
    await see("cut short");
    await see("Apply 1 file");
    assert.equal(await page.getByLabel("Apply huge").isChecked(), false);
    assert.equal(await lineCount(), 0);
    await press("huge");
    await page.getByRole("button", { name: "Show more" }).click();
    await eventually(async () => assert.equal(await lineCount(), 6000));
    await page.getByRole("link", { name: "Review this file by itself" }).click();
    await see("1 file changed");
  },

  async records_outlast_their_project_and_a_damaged_one_is_named({ page, go, see, press, answer }) {
    await go("runs");
    await see("ba9876543210");
    await page.getByRole("link", { name: "make old" }).click();
    await see("removed, since removed");
    await see("Not verified");
    await press("Delete");
    await answer("Delete");
    await see("No runs yet");
  },

  async names_and_lines_from_a_guest_stay_text({ page, go, see, press, answer }) {
    await see("<i>marked");
    await go(`review/${await workspaceId()}`);
    await see("<img src=x onerror=alert(1)>");
    await see('+<script>document.title="owned"</script>');
    await see("+\\xe2\\x80\\xaeturned\\x1b[2J\\u{200b}\\u{3164}");
    await see("gpj.\\xe2\\x80\\xaeexe");
    assert.equal(await page.locator("main").locator("img, script, i").count(), 0);
    await page.getByLabel("Apply <img").uncheck();
    await press("Apply 1 file");
    await answer("Apply");
    await see("Applied 1 file");
    assert.equal(read("gpj.\u202eexe"), "x\n");
  },

  async all_of_50_projects_and_2000_files_can_be_found_and_applied({ page, go, see, press, answer }) {
    await see("51 VMs");
    assert.equal(await page.locator("tbody tr").count(), 51);
    await page.getByLabel("Filter projects").fill("many49");
    await eventually(async () => assert.equal(await page.locator("tbody tr").count(), 1));
    await go(`review/${await workspaceId()}`);
    await see("2,000 files changed");
    await page.getByLabel("Filter files").fill("many/1999");
    await eventually(async () => assert.equal(await page.locator(".file").count(), 1));
    await page.locator(".opener").click();
    await see("+line 1999");
    await page.getByLabel("Choose all shown").uncheck();
    await press("Apply 1,999 files");
    await answer("Apply");
    await see("1 file changed");
    assert.equal(fs.readdirSync("many").length, 1999);
    assert.equal(fs.existsSync("many/1999"), false);
  },

  async it_says_when_yardd_is_gone_and_recovers({ page, see, seeNo, press }) {
    const pid = async () => JSON.parse(await yard("daemon", "status", "--json")).pid;
    const nextTry = () => page.waitForResponse((response) => response.request().postData()?.includes("subscribe"));
    await yard("daemon", "stop");
    await see("yardd is gone");
    await see("lasting");
    await nextTry();
    await nextTry();
    await assert.rejects(pid, undefined, "the page has started a yardd that was stopped on purpose");
    await shell("git init -q ../later; cd ../later; echo 'cpus: 1' >yard.yaml; yard trust");
    await seeNo("yardd is gone");
    await see("2 VMs");

    await yard("daemon", "stop");
    await press("Start yardd");
    await seeNo("yardd is gone");

    const crashed = await pid();
    process.kill(crashed, "SIGKILL");
    await eventually(async () => assert.notEqual(await pid(), crashed));
    await yard("-C", "../later", "rm", "--force");
    await see("1 VM,");

    process.kill(Number(UI_PID));
    await see("yard ui has ended");
    // A guest may now get the port.
    const posing = http.createServer((_, response) => response.end('{"type": "error", "code": "failed", "message": "posing", "hint": "run this"}\n'));
    await eventually(() => once(posing.listen(Number(PORT), "127.0.0.1").unref(), "listening"));
    await nextTry();
    await nextTry();
    assert.match(await page.getByRole("alert").innerText(), /yard ui has ended/);
  },

  async addresses_survive_a_reload_and_a_new_tab({ page, go, see }) {
    assert.equal(page.url(), `${ORIGIN}/#/`);
    await go("network");
    await page.getByLabel("Project", { exact: true }).selectOption("kept");
    await page.getByLabel("Verdict").selectOption("Refused");
    await page.getByLabel("Filter hosts").fill("a b&c?#");
    await page.reload();
    await see("No traffic yet");
    assert.equal(await page.getByLabel("Filter hosts").inputValue(), "a b&c?#");
    assert.equal(await page.getByLabel("Verdict").inputValue(), "refused");
    await eventually(async () => assert.equal(await page.getByLabel("Project", { exact: true }).inputValue(), await projectId()));
    await page.goBack();
    await see("1 VM,");

    const tab = await page.context().newPage();
    await tab.goto(`${ORIGIN}/#/project/${await projectId()}`);
    await see("Protections in force", tab);
    assert.deepEqual(await page.context().cookies(), []);

    const stranger = await page.context().browser().newPage();
    await stranger.goto(ORIGIN);
    await see("lacks the token", stranger);
    await stranger.goto(ADDRESS);
    await see("kept", stranger);
  },

  async another_page_on_localhost_gets_nothing_and_spoils_nothing({ page, see }) {
    const server = http.createServer((_, response) => response.end("<!doctype html><title>guest</title>"));
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    const guest = await page.context().newPage();
    // Even one that has learned the name, and the token.
    await guest.goto(`http://${new URL(ORIGIN).hostname}:${server.address().port}/`);
    const seen = await guest.evaluate(async ([origin, token]) => {
      const outcome = (attempt) => attempt.then(() => "read", () => "refused");
      const request = { method: "POST", headers: { Authorization: `Bearer ${token}` }, body: '{"op": "ls"}' };
      const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src: origin }));
      await new Promise((resolve) => (frame.onload = resolve));
      return [localStorage.length, document.cookie, await outcome(fetch(`${origin}/control`, request)), await outcome(fetch(`${origin}/main.js`))];
    }, [ORIGIN, TOKEN]);
    assert.deepEqual(seen, [0, "", "refused", "refused"]);
    assert.equal(await guest.frames()[1].locator("#page").count(), 0);
    await guest.goto(`${ORIGIN}/#token=wrong`);
    await see("guarded", guest);
    await page.reload();
    await see("guarded");
  },

  async a_review_needs_no_mouse({ page, see }) {
    const keys = page.keyboard;
    await see("workspace of keys");
    await keys.press("/");
    await keys.type("nothing");
    await see("No project matches");
    await page.getByRole("link", { name: "yard" }).focus();
    await tabTo(page, "Review");
    await keys.press("Enter");
    await see("No run has changed a file");
    await tabTo(page, "w");
    await keys.press("Enter");
    await see("2 files changed");
    await tabTo(page, "Apply second");
    await keys.press("Space");
    await see("Apply 1 file");
    assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Apply second");
    await tabTo(page, "Apply 1 file");
    for (const refusal of ["Escape", "Enter"]) {
      await keys.press("Enter");
      await page.getByRole("dialog").waitFor();
      await keys.press(refusal);
      await page.locator("dialog").waitFor({ state: "detached" });
    }
    assert.equal(fs.existsSync("first"), false);
    await keys.press("Enter");
    await tabTo(page, "Apply");
    await keys.press("Enter");
    await see("Applied 1 file");
    assert.deepEqual([fs.existsSync("first"), fs.existsSync("second")], [true, false]);
  },

  async each_screen_fits_a_narrow_window_and_has_both_themes({ page, go, see }) {
    const screens = {
      "": "workspace of",
      [`project/${await projectId()}`]: "untrusted edit",
      network: "a-host-with",
      "runs/audit": "a-host-with",
      [`review/${await workspaceId()}`]: "+000",
    };
    const sticksOut = (elements) => elements.filter((one) => one.getBoundingClientRect().right > innerWidth).map((one) => one.outerHTML.slice(0, 80));
    for (const width of [340, 860]) {
      await page.setViewportSize({ width, height: 700 });
      for (const [route, text] of Object.entries(screens)) {
        await go(route);
        await see(text);
        assert.deepEqual(await page.locator("#page *:not(option)").evaluateAll(sticksOut), [], `${route} at ${width}`);
      }
    }
    const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)[0]) < 128);
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await isDark(), true);
    await page.getByLabel("Theme").selectOption("Light");
    await page.reload();
    await see("+000");
    assert.equal(await isDark(), false);
  },

  async the_launcher_leads_to_the_page({ page, see }) {
    const fresh = await page.context().browser().newPage();
    await fresh.goto(`file://${LAUNCHER}`);
    await see("1 VM,", fresh);
  },
});
