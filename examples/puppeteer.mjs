// Drives a session with Puppeteer. Usage: node puppeteer.mjs [URL]

import { Cellwright } from "cellwright";
import puppeteer from "puppeteer-core";

const session = await new Cellwright().sessions.create();
try {
  const browser = await puppeteer.connect({ browserWSEndpoint: session.cdpUrl, defaultViewport: null });
  const [page] = await browser.pages();
  await page.goto(process.argv[2] ?? "https://example.com");
  await Promise.all([page.waitForNavigation(), page.click("a")]);
  console.log(await page.title());
  await browser.disconnect();
} finally {
  await session.close();
}
