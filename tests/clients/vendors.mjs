// node vendors.mjs VENDOR BASE_URL KEY PAGE_URL: create, connect and release, as each vendor's users write it.

import Browserbase from "@browserbasehq/sdk";
import { chromium } from "playwright-core";
import Steel from "steel-sdk";

const [vendor, baseURL, key, url] = process.argv.slice(2);

async function visit(endpoint) {
  const browser = await chromium.connectOverCDP(endpoint);
  const page = browser.contexts()[0].pages()[0];
  await page.goto(url);
  console.log(await page.title());
  await browser.close();
}

if (vendor === "browserbase") {
  const { sessions } = new Browserbase({ apiKey: key, baseURL });
  const session = await sessions.create({ projectId: "any", keepAlive: true });
  await visit(session.connectUrl);
  await sessions.update(session.id, { projectId: "any", status: "REQUEST_RELEASE" });
  console.log((await sessions.retrieve(session.id)).status);
} else {
  const { sessions } = new Steel({ steelAPIKey: key, baseURL });
  const session = await sessions.create();
  await visit(`${session.websocketUrl}&apiKey=${key}`);
  await sessions.release(session.id);
  console.log((await sessions.retrieve(session.id)).status);
}
