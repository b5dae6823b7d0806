// node drive.mjs CLIENT CDP_URL PAGE_URL IDLE_S: opens the page, idles, and follows its link.

import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";

const [client, endpoint, url, idle] = process.argv.slice(2);
const isPlaywright = client === "playwright";
const browser = await (isPlaywright
  ? chromium.connectOverCDP(endpoint)
  : puppeteer.connect({ browserWSEndpoint: endpoint }));
const page = await (isPlaywright ? browser.contexts()[0] : browser).newPage();
await page.goto(url);
await sleep(idle * 1000);
await Promise.all([page.waitForNavigation(), page.click("a")]);
console.log(await page.title());
await (isPlaywright ? browser.close() : browser.disconnect());
