// Runs one test on the page at $ADDRESS in headless Chromium. An error in the page, a breach of its
// content security policy, or a request to anywhere else fails the test too.
const assert = require("node:assert/strict");
const { execFile, execFileSync } = require("node:child_process");
const { promisify } = require("node:util");
const { chromium } = require("playwright-core");

const PATIENCE_MS = 120000;
const { ADDRESS, ORIGIN } = process.env;

const shell = async (script, ...words) => (await promisify(execFile)("bash", ["-ec", script, "bash", ...words])).stdout.trim();
const yard = (...words) => shell('yard "$@"', ...words);
const projectId = async (...options) => JSON.parse(await yard(...options, "status", "--json")).project.id;

async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; ) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

// What a user does, in a user's words.
function stepsFor(page) {
  return {
    page,
    go: (route) => page.goto(`${ORIGIN}/#/${route}`),
    see: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    seeNo: (text, within = page) => within.getByText(text).first().waitFor({ state: "detached" }),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    answer: (name) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click(),
    card: (name) => page.getByRole("region", { name, exact: true }),
    row: (text, within = page) => within.getByRole("row").filter({ hasText: text }),
  };
}

async function withPage(use, contextOptions = {}) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, timeout: PATIENCE_MS });
  const context = await browser.newContext({ viewport: { width: 1280, height: 860 }, locale: "en-GB", ...contextOptions });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(`${ORIGIN}/`) || faults.push(request.url()));
  try {
    await page.goto(ADDRESS);
    await page.getByText("live", { exact: true }).waitFor();
    await use(stepsFor(page));
    assert.deepEqual(faults, []);
  } catch (error) {
    const shown = await page.locator("body").innerText();
    error.message += `\n${faults.join("\n")}\nThe page shows: ${shown.replace(/\s+/g, " ").replace(/.{250}/g, "$&\n").slice(0, 2000)}`;
    throw error;
  } finally {
    await browser.close();
  }
}

function runChosen(tests) {
  withPage(tests[process.argv[2]]).catch((error) => {
    console.error(error.stack.split("\n").find((line) => line.includes(process.argv[1])), error.message);
    process.exit(1);
  });
}

module.exports = { eventually, projectId, runChosen, shell, withPage, yard };
