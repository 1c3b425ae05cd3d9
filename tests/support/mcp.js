// What the tests of `yard mcp` share: the protocol's official client, and a way to run one case.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const clients = [];

// The client's `problems` are what it could not make sense of, such as an answer to a cancelled call.
async function connect(mode = "legacy") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  client.problems = [];
  client.onerror = (problem) => client.problems.push(problem.message);
  clients.push(client);
  await client.connect(new StdioClientTransport({ command: "yard", args: ["mcp"], env: process.env }));
  return client;
}

async function attempt(client, name, input, options) {
  const result = await client.callTool({ name, arguments: input }, { timeout: 600000, ...options });
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  return result;
}

async function call(...request) {
  const result = await attempt(...request);
  assert.equal(result.isError, false, result.content[0].text);
  return result.structuredContent;
}

async function refused(reason, ...request) {
  const result = await attempt(...request);
  assert.equal(result.isError, true, result.content[0].text);
  assert.match(result.structuredContent.error, reason);
  return result.structuredContent;
}

// Runs the case that the command line names. One that waits for something that never comes fails.
async function main(cases) {
  process.exitCode = 1;
  await cases[process.argv[2]]();
  await Promise.all(clients.map((client) => client.close()));
  process.exitCode = 0;
}

module.exports = { call, connect, main, refused };
