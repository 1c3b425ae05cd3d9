// Usage: mcp.js CASE. The cases of mcp.sh and tests/clients/mcp-container.sh, each with a server of its own.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const { setMaxListeners } = require("node:events");
const { existsSync, readFileSync } = require("node:fs");
const { call, connect, main, refused } = require("../support/mcp.js");

const workspace = "agent";
const run = (client, command, options) => call(client, "run_command", { workspace, command }, options);

// It ignores SIGTERM, and `timeout` puts a part of it in another process group.
const STUBBORN = "trap '' TERM; timeout 900 sleep 777 & echo begun; sleep 777";
const SURVIVORS = "cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ' | grep -c 'sleep 77[7]'";
const hasSurvivors = async (client) => (await run(client, SURVIVORS)).stdout !== "0\n";

async function awaitNoSurvivors(client) {
  for (let tries = 0; await hasSurvivors(client); tries++) assert.ok(tries < 30, "the command still runs");
}

// Resolves once progress has shown the command's output.
function beginStubborn(client, signal) {
  return new Promise((resolve, reject) => {
    const onprogress = ({ message }) => message.endsWith(": begun") && resolve();
    run(client, STUBBORN, { signal, onprogress }).then(reject, reject);
  });
}

async function cancel(client) {
  const controller = new AbortController();
  await beginStubborn(client, controller.signal);
  assert.ok(await hasSurvivors(client));
  controller.abort();
  await awaitNoSurvivors(client);
}

main({
  async create() {
    const client = await connect();
    const news = [];
    const made = await call(client, "create_workspace", { workspace }, { onprogress: (each) => news.push(each) });
    assert.equal(made.workspace.name, workspace);
    assert.ok(news.some(({ message }) => message.includes("Copying")));
    assert.ok(news.every(({ progress }, i) => i === 0 || progress > news[i - 1].progress));
    const { workspaces } = await call(client, "list_workspaces");
    assert.deepEqual(workspaces.map(({ name, state }) => [name, state]), [[workspace, "running"]]);
  },

  async remove() {
    const client = await connect();
    await run(client, "rm -rf long ./-new*; echo old >script");
    assert.equal((await call(client, "remove_workspace", { workspace })).removed, workspace);
    assert.deepEqual(await call(client, "list_workspaces"), { workspaces: [] });
  },

  async run() {
    const client = await connect({ pin: "2026-07-28" });
    const result = await run(client, "pwd; cat - kept; printf 'é\\377\\0\\033' >&2; exit 3");
    assert.deepEqual(result, { stdout: `${process.cwd()}\nold\n`, stderr: "é\\xff\\x00\\x1b", exit_code: 3 });
    const long = await run(client, "echo first; head -c 3000000 /dev/zero | tr '\\0' x; echo last");
    assert.equal(long.stdout_bytes_cut, 3000011 - 24 * 1024);
    assert.match(long.stdout, /^first\nx{8186}\n\[2975435 bytes were cut here\]\nx{16379}last\n$/);
    assert.match((await run(client, "echo >/dev/tcp/site.test/80")).notices.join(), /yard allow site\.test/);
  },

  async files() {
    const client = await connect();
    const use = (tool, path, more) => call(client, tool, { workspace, path, ...more });
    const path = "-new folder/it's $(odd)\n";
    await use("write_file", path, { content: "aé€" });
    await use("write_file", path, { content: "\r\n", append: true });
    assert.deepEqual(await use("read_file", path, { length: 5 }), { size: 8, next_offset: 3, base64: false, content: "aé" });
    assert.deepEqual(await use("read_file", path, { offset: 3 }), { size: 8, base64: false, content: "€\r\n" });
    assert.equal(existsSync("-new folder"), false);

    const bytes = randomBytes(600000);
    await use("write_file", "/tmp/bytes", { content: bytes.toString("base64"), base64: true });
    const end = await use("read_file", "/tmp/bytes", { offset: 400000, length: 262144 });
    assert.ok(end.base64 && Buffer.from(end.content, "base64").equals(bytes.subarray(400000)));

    await run(client, `mkdir /tmp/many; cd /tmp/many; touch {100..299}; ln -s '${process.env.WORK}/private' link`);
    const first = await use("list_files", "/tmp/many");
    assert.deepEqual([first.entries[0], first.entries.length], [{ name: "100", type: "file", size: 0 }, 200]);
    const rest = await use("list_files", "/tmp/many", { offset: first.next_offset });
    assert.deepEqual(rest, { entries: [{ name: "link", type: "link" }] });
    await Promise.all([
      refused(/No such file/, client, "read_file", { workspace, path: "/tmp/many/link" }),
      refused(/No such file/, client, "read_file", { workspace, path: "../private" }),
      refused(/not a regular file/, client, "write_file", { workspace, path: ".", content: "" }),
      refused(/not a folder/, client, "list_files", { workspace, path: "kept" }),
    ]);
  },

  async diff() {
    const client = await connect();
    const diff = (more) => call(client, "diff_workspace", { workspace, ...more });
    await call(client, "write_file", { workspace, path: "script", content: "new\n" });
    const [change] = (await diff({ paths: ["script"] })).changes;
    assert.deepEqual([change.path, change.change, change.new_mode], ["script", "modified", change.old_mode]);
    assert.match(change.patch, /^-old\n\+new$/m);
    assert.equal(readFileSync("script", "utf8"), "old\n");

    await run(client, "mkdir long; seq 30000 | tee long/{a..h} >/dev/null");
    const page = await diff({ paths: ["long"], offset: 6 });
    assert.deepEqual([page.total, page.next_offset, page.changes.length], [8, 7, 1]);
    assert.ok(page.changes[0].patch_cut && page.changes[0].patch.length <= 32 * 1024);
    assert.equal((await diff({ paths: ["long"], stat: true })).changes.length, 8);
    await refused(/unapplied change/, client, "remove_workspace", { workspace });
  },

  async cancel() {
    const client = await connect();
    await cancel(client);
    assert.deepEqual(client.problems.filter((problem) => !problem.includes("progress notification")), []);
  },

  async container() {
    const client = await connect();
    assert.equal((await run(client, "cat /proc/1/comm")).stdout, "yard-init\n");
    await cancel(client);
  },

  async crowd() {
    const client = await connect();
    const controller = new AbortController();
    setMaxListeners(0);
    const calls = Array.from({ length: 16 }, () => run(client, "sleep 777", { signal: controller.signal }));
    await refused(/16 calls are under way/, client, "list_workspaces");
    await client.ping();
    controller.abort();
    await Promise.all(calls.map((each) => assert.rejects(each, /abort/i)));
    await awaitNoSurvivors(await connect());
  },

  async timeLimit() {
    const client = await connect();
    const result = await refused(/time limit/, client, "run_command", { workspace, command: STUBBORN, timeout_seconds: 1 });
    assert.equal(result.timed_out, true);
    await awaitNoSurvivors(client);
  },

  async serverEnds() {
    const [closed, killed, observer] = await Promise.all([connect(), connect(), connect()]);
    await Promise.all([beginStubborn(closed), beginStubborn(killed)]);
    process.kill(killed.transport.pid, "SIGKILL");
    await closed.close();
    await awaitNoSurvivors(observer);
  },
});
