// The browser's half of the tests in vm.sh.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { eventually, projectId, runChosen, shell, yard } = require("./support/browser.js");

const { ASKING, DROWSY, KEY_VALUE, YARD_HOME } = process.env;
const state = async () => JSON.parse(await yard("status", "--json")).state;
const box = (script) => yard("box", "--", "sh", "-ec", script);
const configure = (config) => shell('echo "$1" >yard.yaml; yard trust', config);
const exactly = (text) => new RegExp(`^${text}$`);

runChosen({
  async a_vm_is_started_watched_put_to_sleep_and_stopped({ page, see, press, answer, row, card }) {
    await press("Start app");
    await see("Starting app…");
    await page.locator(".toast p").filter({ hasText: /\w/ }).first().waitFor();
    await see(exactly("running"), row("app"));
    await see(/^\d+ MiB$/, row("app"));
    await see(/^\d+%$/, row("app"));
    await see(JSON.parse(await yard("status", "--json")).isolation.tier, row("app"));

    await page.getByRole("link", { name: "app", exact: true }).click();
    for (const text of ["allowlist", "KEY", ".env", "hypervisor"]) await see(text, card("Protections in force"));
    await see("No containers");
    await eventually(async () => assert.equal(await page.locator(".plot .line").count(), 4));
    await box("curl -sS --limit-rate 2k site.test");
    await see(/^peak [1-9]/);

    await press("Sleep app");
    await answer("Sleep");
    await see("The VM is sleeping");
    assert.equal(await state(), "sleeping");
    await press("Stop app");
    await see("The VM is stopped");
    assert.equal(await state(), "stopped");
  },

  async containers_ports_and_logs_are_live({ page, go, see, seeNo, press, row, card }) {
    await go(`project/${await projectId()}`);
    await see("No containers");
    const script = "mkdir /site; echo served >/site/index.html; printf '\\033[31m<b>red</b>\\033[0m\\n'; exec httpd -f -vv -h /site";
    await shell('docker run -d --name web -p 8088:80 localhost/busybox sh -c "$1"', script);
    await see(exactly("running"), row("web"));
    await see(exactly("<b>red</b>"), card("Log of web"));
    const [tab] = await Promise.all([page.context().waitForEvent("page"), row("web").getByRole("link", { name: "8088" }).click()]);
    await see("served", tab);
    assert.equal(await tab.evaluate(() => window.opener), null);
    await tab.close();
    await see("response:200", card("Log of web"));

    // From inside, where no request passes yardd.
    await box("podman run -d --name long --network none localhost/busybox sh -c 'seq 10000 | sed s/^/line-/'");
    await see("exited with 0", row("long"));
    await press("Log of long");
    await see("Log of long · ended");
    await eventually(async () => assert.equal(await page.locator(".log [data-margin]").count(), 10000));
    const isInSight = (line) => line.getBoundingClientRect().bottom <= line.closest(".log").getBoundingClientRect().bottom;
    await eventually(async () => assert.ok(await page.locator(".log [data-margin]").last().evaluate(isInSight)));
    await page.getByLabel("Filter lines").fill("line-4242");
    await page.reload();
    await eventually(async () => assert.deepEqual(await page.locator(".log [data-margin]").allTextContents(), ["line-4242"]));

    await shell("docker stop -t 0 web");
    await see(/^exited/, row("web"));
    await seeNo("8088");
  },

  async traffic_is_seen_allowed_denied_and_approved({ page, go, see, seeNo, press, answer, row, card }) {
    const traffic = card("Traffic");
    const get = (host) => box(`curl -fsS ${host}`);
    await go("network");
    await get("site.test");
    await assert.rejects(get("other.test"));
    await see(exactly("allowed"), row("site.test:80", traffic));
    await see(exactly("refused"), row("other.test:80", traffic));
    await page.getByLabel("Verdict").selectOption("Refused");
    await seeNo("site.test", traffic);
    await press("Allow other.test:80");
    await answer("Allow");
    await see("It would be allowed now");
    assert.equal(await get("other.test"), "hello from the world");
    await press("Deny other.test:80");
    await answer("Deny");
    await see("denied", card("Your rules"));
    await assert.rejects(get("other.test"));

    await box('curl -fsS -H "Authorization: Bearer $KEY" https://api.wild.test:6443/echo');
    await see("api.wild.test:6443", row("KEY", card("Secrets sent")));
    assert.ok(!(await page.content()).includes(KEY_VALUE));

    await configure(ASKING);
    const approved = get("elsewhere.test");
    await see("1 waiting");
    assert.match(await page.title(), /^\(1 approval\)/);
    await press("Approve once elsewhere.test:80");
    assert.equal(await approved, "hello from the world");
    await seeNo("Waiting for your answer");
    const rejected = assert.rejects(get("elsewhere.test"), /rejected/);
    await press("Reject elsewhere.test:80");
    await rejected;
  },

  async a_run_has_its_output_traffic_changes_and_signature({ page, go, see, seeNo, press, answer, row, card }) {
    await go("runs");
    await see("No runs yet");
    const script = "echo '<u>printed</u>'; curl -sS site.test >fetched; until curl -s six.test; do sleep 1; done; exit 3";
    const failed = assert.rejects(yard("run", "--", "sh", "-c", script), { code: 3 });
    await see(exactly("running"), row("curl"));
    await go("network");
    await see(/run \w{12}/, row("six.test:80"));
    await go("projects");
    await see(exactly("running"), row("curl"));
    await yard("allow", "six.test");
    await failed;
    await seeNo("curl");
    await go("runs");
    await see("status 3", row("curl"));
    await page.getByRole("link", { name: "curl" }).click();
    await see("The signature holds");
    await see(exactly("<u>printed</u>"), card("Output"));
    await see(exactly("allowed"), row("site.test:80"));
    await see(exactly("refused"), card("Traffic"));

    await page.getByRole("link", { name: "Review 1 path" }).click();
    await see("+hello from the world");
    await press("Apply 1 file");
    await answer("Apply");
    await see("Nothing to apply");
    assert.equal(fs.readFileSync("fetched", "utf8"), "hello from the world\n");

    assert.ok(!JSON.parse(await yard("audit", "--json")).some(({ event }) => event === "remove"));

    await shell('echo forged | tee -a "$1"/runs/*/output', YARD_HOME);
    await page.goBack();
    await see("Not verified");
    await press("Delete");
    await answer("Delete");
    await see("No runs yet");
  },

  async a_snapshot_is_saved_restored_and_deleted({ page, go, see, press, answer, row }) {
    await go(`project/${await projectId()}`);
    await box("echo before >~/mark");
    await page.getByLabel("Name of a new snapshot").fill("seeded");
    await press("Save");
    await see(/iB$/, row("seeded"));
    await box("echo after >~/mark");
    await press("Restore seeded");
    await answer("Restore");
    await see("Restored seeded");
    assert.equal(await box("cat ~/mark"), "before");
    await press("Delete seeded");
    await answer("Delete");
    await see("No snapshots");
  },

  async an_open_page_neither_keeps_a_vm_awake_nor_wakes_it({ page, go, see, card }) {
    const id = await projectId();
    await go(`project/${id}`);
    await see("finished", card("Log of ended"));
    await configure(DROWSY);
    // Each reload asks for everything again, far more often than the VM's idle time.
    await eventually(async () => {
      await page.reload();
      await see("Protections in force");
      await see(/Log of ended|The VM is/);
      assert.equal(await state(), "sleeping");
    });
    const starts = async () => JSON.parse(await yard("audit", "--json")).filter(({ event }) => event === "start").length;
    const before = await starts();
    const screens = { "": "sleeping", network: "Your rules", runs: "No runs yet", review: "No workspaces", [`project/${id}`]: "No snapshots" };
    for (const [route, text] of Object.entries(screens)) {
      await go(route);
      await see(text);
    }
    await see("The VM is sleeping");
    assert.deepEqual([await state(), await starts()], ["sleeping", before]);
  },
});
