// Drives a session with Playwright. Usage: node playwright_node.mjs [URL]

import { Cellwright } from "cellwright";
import { chromium } from "playwright-core";

const session = await new Cellwright().sessions.create();
try {
  const browser = await chromium.connectOverCDP(session.cdpUrl);
  // The default context is the one that has the session's viewport, locale and profile.
  const page = browser.contexts()[0].pages()[0];
  await page.goto(process.argv[2] ?? "https://example.com");
  await Promise.all([page.waitForNavigation(), page.getByRole("link").first().click()]);
  console.log(await page.title());
  await browser.close();
} finally {
  await session.close();
}
