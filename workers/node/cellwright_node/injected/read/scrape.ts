/** What a scrape asks of a page, besides its content. */

import { nextFrame } from "../input/scroll";
import type { CrawlFacts, PageFacts } from "../model/bridge";
import { flatten, isShown, queryAll } from "../model/dom";

const LOADING =
  "loading|please wait|fetching|wird geladen|lädt|chargement|cargando|carregando|загрузка|加载中|読み込み中";
const ANNOUNCES = new RegExp(`^(${LOADING})(.{0,30}(…|\\.\\.\\.))?$`, "i");
const MENTIONS = new RegExp(LOADING, "i");
const SPINNERS = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), .spinner, .spinner-border, .skeleton";
const MAX_TEXTS = 3000;
const MAX_SEARCHED_CHARS = 200_000;
const MAX_SCREENS = 60;
const DATE_WORDS =
  /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*|\d+(st|nd|rd|th)?|\s+/gi;

function isInView(element: Element): boolean {
  const { top, bottom, width, height } = element.getBoundingClientRect();
  return (
    width > 1 && height > 1 && bottom > 0 && top < innerHeight && element.checkVisibility({ opacityProperty: true })
  );
}

/** Whether what is in view says that more is on its way. */
export function isLoading(): boolean {
  if (!document.body) return false;
  if ([...document.querySelectorAll(SPINNERS)].some((spinner) => isShown(spinner) && isInView(spinner))) return true;
  const text = document.body.textContent;
  if (text.length < MAX_SEARCHED_CHARS && !MENTIONS.test(text)) return false;
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let n = 0, node; n < MAX_TEXTS && (node = walker.nextNode() as Text | null); n++) {
    const holder = node.length < 200 && ANNOUNCES.test(node.data.trim()) && node.parentElement;
    if (!holder || holder.closest("a, pre, code, th") || !ANNOUNCES.test(flatten(holder.textContent))) continue;
    // A heading may be about loading.
    if ((/[.…]\s*$/.test(node.data) || !holder.closest("h1, h2, h3, h4, li")) && isShown(holder) && isInView(holder))
      return true;
  }
  return false;
}

function embeddedPdfs(): string[] {
  const addresses = [...document.querySelectorAll("embed, object, iframe")].map((element) => {
    const given = element.getAttribute("src") ?? element.getAttribute("data") ?? "";
    const url = given ? URL.parse(given, element.baseURI) : null;
    const isPdf = element.getAttribute("type") === "application/pdf" || /\.pdf$/i.test(url?.pathname ?? "");
    return url?.protocol.startsWith("http") && isPdf ? url.href : "";
  });
  return [...new Set(addresses.filter(Boolean))];
}

export const pageFacts = (): PageFacts => ({ url: location.href, pdfs: embeddedPdfs() });

function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return `${text.length}-${hash >>> 0}`;
}

/** Each address once, without its fragment unless that is an app's route, with the words of the links to it. */
export function crawlFacts(): CrawlFacts {
  const links = new Map<string, [url: string, words: string, acts: boolean]>();
  for (const link of queryAll("a[href], area[href], iframe[src], frame[src], link[rel=next]")) {
    const { href, src } = link as HTMLAnchorElement & HTMLIFrameElement;
    const address: unknown = href ?? src;
    if (typeof address !== "string" || !address.startsWith("http")) continue;
    const url = address.replace(/#(?![/!].).*/, "");
    const acts = link.matches(
      "[data-method]:not([data-method=get i]), [data-turbo-method], [data-confirm], [onclick*=confirm]",
    );
    const known = links.get(url);
    if (known?.[1]) known[2] ||= acts;
    else {
      const words = flatten(link.textContent.trim() || link.ariaLabel || link.getAttribute("title") || "");
      links.set(url, [url, words.slice(0, 100), acts || !!known?.[2]]);
    }
  }
  const text = document.body?.textContent ?? "";
  const undated = text.length < 100_000 ? text.replace(DATE_WORDS, "") : text;
  return { links: [...links.values()], digest: digest(text), undated_digest: digest(undated) };
}

/** Has the images load that wait to be scrolled to. Those that a script loads do so only if the page `scrolls`. */
export async function loadImages(scrolls: boolean, withinMs: number): Promise<void> {
  const until = performance.now() + withinMs;
  const images = () => queryAll("img") as HTMLImageElement[];
  for (const image of images()) if (image.loading === "lazy") image.loading = "eager";
  if (scrolls) {
    const [left, top, height] = [scrollX, scrollY, document.documentElement.scrollHeight];
    const stride = Math.max(innerHeight, height / MAX_SCREENS);
    for (let y = stride; y < height && performance.now() < until; y += stride) {
      scrollTo({ top: y, behavior: "instant" });
      await nextFrame();
      await nextFrame();
    }
    scrollTo({ left, top, behavior: "instant" });
  }
  const loading = images().filter((image) => !image.complete);
  const late = new Promise((resolve) => setTimeout(resolve, until - performance.now()));
  await Promise.race([Promise.allSettled(loading.map((image) => image.decode())), late]);
}
