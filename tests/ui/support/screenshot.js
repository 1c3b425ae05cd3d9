// The browser's half of screenshot-scene.sh.
const assert = require("node:assert/strict");
const { eventually, projectId, runChosen } = require("./browser.js");

const PLOTTED_SAMPLES = 25;

runChosen({
  async screenshot({ page, go, see }) {
    await page.setViewportSize({ width: 1200, height: 860 });
    await go(`project/${await projectId()}`);
    await see("response:200");
    await eventually(async () => assert.ok((await page.locator(".plot .line").first().getAttribute("d")).split("L").length > PLOTTED_SAMPLES));
    await page.screenshot({ path: "/srv/ui.png" });
  },
});
