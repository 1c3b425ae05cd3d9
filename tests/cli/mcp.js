// Usage: mcp.js CASE. The cases of mcp.sh that use the official client.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { call, connect, main, refused } = require("../support/mcp.js");

main({
  async versions() {
    const manual = readFileSync(`${process.env.ROOT}/docs/mcp.md`, "utf8");
    const rows = [...manual.matchAll(/^\| `(\w+_\w+)` \|(.*?)\|/gm)];
    const documented = rows.map(([, name, others]) => [name, [...others.matchAll(/`(\w+)`/g)].map((word) => word[1])]);
    for (const [mode, version] of [["legacy", "2025-11-25"], ["auto", "2026-07-28"]]) {
      const client = await connect(mode);
      assert.equal(client.getNegotiatedProtocolVersion(), version);
      assert.equal(client.getServerVersion().name, "yard");
      const { tools } = await client.listTools();
      const others = (tool) => Object.keys(tool.inputSchema.properties).filter((name) => name !== "workspace");
      assert.deepEqual(tools.map((tool) => [tool.name, others(tool)]), documented);
      assert.deepEqual(await call(client, "list_workspaces"), { workspaces: [] });
      assert.deepEqual(client.problems, []);
    }
  },

  async arguments() {
    const client = await connect();
    const workspace = "absent";
    for (const [reason, tool, input] of [
      [/needs the argument `workspace`/, "run_command", { command: "true" }],
      [/`workspace` must not be empty/, "run_command", { workspace: "", command: "true" }],
      [/`workspace` must not hold a NUL/, "run_command", { workspace: "\0a", command: "true" }],
      [/`command` must be a string/, "run_command", { workspace, command: ["true"] }],
      [/from 1 to 3600/, "run_command", { workspace, command: "true", timeout_seconds: 0 }],
      [/from 1 to 3600/, "run_command", { workspace, command: "true", timeout_seconds: 1.5 }],
      [/from 1 to 262144/, "read_file", { workspace, path: "a", length: 262145 }],
      [/no argument `force`/, "remove_workspace", { workspace, force: true }],
      [/no argument `action`/, "diff_workspace", { workspace, action: "apply" }],
      [/item 2: `paths` must be a string/, "diff_workspace", { workspace, paths: ["a", 1] }],
      [/`stat` must be true or false/, "diff_workspace", { workspace, stat: "yes" }],
      [/at most 1048576/, "write_file", { workspace, path: "a", content: "x".repeat(2 ** 20 + 1) }],
      [/not valid base64/, "write_file", { workspace, path: "a", content: "a!", base64: true }],
      [/no workspace.*absent/, "run_command", { workspace, command: "true" }],
      [/no workspace.*absent/, "list_files", { workspace }],
      [/no workspace.*absent/, "diff_workspace", { workspace }],
      [/no workspace.*absent/, "remove_workspace", { workspace }],
      [/name/, "create_workspace", { workspace: "../up" }],
    ])
      await refused(reason, client, tool, input);
    await assert.rejects(call(client, "apply_workspace", { workspace }), { code: -32602 });
  },

  async restart() {
    const client = await connect();
    execFileSync("yard", ["daemon", "stop"]);
    const lists = await Promise.all([1, 2, 3, 4].map(() => call(client, "list_workspaces")));
    assert.deepEqual(lists, Array(4).fill({ workspaces: [] }));
  },
});
