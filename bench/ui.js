// The browser's half of bench/ui.
const { projectId, shell, withPage } = require("../tests/ui/support/browser.js");

const ROUNDS = 5;
const PROJECTS = 50;
const median = (times) => times.sort((one, other) => one - other)[Math.floor(times.length / 2)];

// This and the next run in the page, and give the milliseconds until the result has been painted.
async function timeOpening([route, selector, count]) {
  const began = performance.now();
  location.hash = `#/${route}`;
  while (document.querySelectorAll(selector).length < count) await new Promise(requestAnimationFrame);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - began;
}

async function timeKey() {
  const filter = document.querySelector("input[type=search]");
  const began = performance.now();
  filter.value = "1";
  filter.dispatchEvent(new Event("input"));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - began;
}

async function measure({ page, go, see }, route, selector, count) {
  const openings = [];
  const keys = [];
  for (let round = 0; round < ROUNDS; round++) {
    await go("runs");
    await see("No runs yet");
    openings.push(await page.evaluate(timeOpening, [route, selector, count]));
    keys.push(await page.evaluate(timeKey));
  }
  return { open: median(openings), key: median(keys) };
}

// The engine must read a log before the page can show it.
async function timeDockerLogs(name) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const began = performance.now();
    await shell('docker logs --timestamps --tail 10000 "$1" >/dev/null', name);
    times.push(performance.now() - began);
  }
  return median(times).toFixed(0);
}

function report(title, few, many) {
  const both = (name) => `${few[name].toFixed(0)} ms, ${many[name].toFixed(0)} ms (${(many[name] / few[name]).toFixed(1)}x)`;
  console.log(`${title.padEnd(28)} to open: ${both("open").padEnd(28)} a key: ${both("key")}`);
}

withPage(async (steps) => {
  const log = `project/${await projectId()}?container=`;
  const diff = async (name) => `review/${await projectId("-w", name)}`;
  const fewProjects = await measure(steps, "projects", "tbody tr", 3);
  await shell('for i in $(seq "$1"); do git init -q "../p$i"; echo "cpus: 1" >"../p$i/yard.yaml"; yard -C "../p$i" trust; done', String(PROJECTS - 3));
  report(`3 and ${PROJECTS} projects`, fewProjects, await measure(steps, "projects", "tbody tr", PROJECTS));
  report("100 and 10,000 log lines", await measure(steps, `${log}few`, "[data-margin]", 100), await measure(steps, `${log}many`, "[data-margin]", 10000));
  console.log(`docker logs for those        ${await timeDockerLogs("few")} ms, ${await timeDockerLogs("many")} ms`);
  report("20 and 2,000 files", await measure(steps, await diff("few"), ".file", 20), await measure(steps, await diff("many"), ".file", 2000));
});
