/**
 * Which part of a page is its main content. An article is cut down to its body by Readability. That would lose the
 * code, tables, prices and replies of other pages, so those keep all but what surrounds their main landmark.
 */

import { holds, isShown, lineage, parentOf, queryAll, UNDRAWN } from "../model/dom";
import { articleParts } from "./article";
import { lengthOf, restoreHeadings, trimStory } from "./article-body";

const AROUND =
  "nav, aside, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog], [role=alertdialog]";
const names = (words: string) => new RegExp(`(^|[\\s_-])(${words})($|[\\s_-])`, "i");
const NOTE = names("footnotes?|citation|note|admonition|callout|tip|warning|topic|starlight-aside");
const FRAME = names("cookies?|consent|gdpr|sidebar|breadcrumbs?|footer|masthead|navbar|menu|skip|headerlink");
const BESIDE_ARTICLE = names(
  "ads?|advert\\w*|sponsored|promo|share|sharing|sharedaddy|social|newsletter|subscribe|subscription|signup|related|" +
    "relatedposts|recommended|recirc\\w*|trending|outbrain|taboola|byline|author|bio|timestamp|dateline|meta|tags|" +
    "caption|credits?|copyright|disclaimer|comments?|respond|disqus|gallery|slideshow|breadcrumbs?|cookies?|" +
    "sr-only|screen-reader-text|visually-?hidden|print|toolbar",
);
const FILLER =
  /^(advertisement|anzeige|publicité|sponsored|share( this\b.{0,12})?|(story|article) continues.{0,30})\W*$/i;
const POINTER = /^\W*(read (more|also|next)|also read|related|see also|more|watch|click here|follow us|sign up)\b/i;
const PRICE = /^(from )?([$€£¥₹]|USD|EUR|GBP) ?\d[\d.,]*( ?\/ ?\w+)?$|^\d[\d., ]* ?([$€£¥₹]|USD|EUR|GBP|kr|zł)$/i;
const MIN_ARTICLE_CHARS = 250;

/** Set while the main content is an article. */
let article: Set<Element> | null = null;
let pageChars = 0;

function charsOf(element: Element): number {
  const bare = (part: Element) => lengthOf(part.textContent);
  const unseen = [...element.querySelectorAll("script, style, noscript")];
  return UNDRAWN.has(element.localName) ? 0 : unseen.reduce((rest, part) => rest - bare(part), bare(element));
}

const linkChars = (element: Element) =>
  [...element.querySelectorAll("a[href]")].reduce((sum, a) => sum + charsOf(a), 0);

const labelsOf = (element: Element) =>
  `${element.getAttribute("class") ?? ""} ${element.getAttribute("id") ?? ""}`.replace(/([a-z])(?=[A-Z])/g, "$1-");

function landmark(): Element {
  const heading = queryAll("h1").find((h1) => isShown(h1) && !h1.closest(`${AROUND}, body > header`));
  for (const selector of ["main, [role=main]", "article", "#content, #main, #main-content"]) {
    const found = queryAll(selector).filter(isShown);
    const [only, other] = found.filter((one) => !one.parentElement?.closest(selector));
    if (!only || other || !(only.textContent.trim() || only.querySelector("img, iframe, slot"))) continue;
    // A lone article may be a review or a teaser, beside what the page is about.
    if (selector.startsWith("main") || (heading && holds(only, heading)) || charsOf(only) > 0.7 * pageChars)
      return only;
  }
  return document.body;
}

/** What the page tells search engines that it is. */
function declaredKind(): "article" | "other" | null {
  const data = [...document.querySelectorAll('script[type="application/ld+json"]')].map((s) => s.textContent).join();
  const types = [
    ...[...data.matchAll(/"@type"\s*:\s*\[?\s*"(\w+)"/g)].map((match) => match[1]),
    ...[...document.querySelectorAll("[itemtype]")].map((item) => item.getAttribute("itemtype")!.split("/").pop()),
  ].join(" ");
  const graph = document.querySelector('meta[property="og:type"], meta[name="og:type"]')?.getAttribute("content") ?? "";
  if (/DiscussionForumPosting|QAPage|TechArticle|Recipe/.test(types) || /product/i.test(graph)) return "other";
  if (/Article|BlogPosting/.test(types)) return "article";
  return /\b(Product|CollectionPage)\b/.test(types) ? "other" : /article/i.test(graph) ? "article" : null;
}

function surrounds(element: Element): boolean {
  if (element.matches(AROUND)) {
    if (element.localName !== "aside") return true;
    return !(NOTE.test(labelsOf(element)) || element.querySelector("pre, [itemprop=price], [class*=price]"));
  }
  if (element.matches("header, footer")) {
    const isTitle = element.querySelector("h1") && !element.querySelector("nav") && linkChars(element) === 0;
    return !isTitle && !element.closest("article, section, main, [role=main], li, blockquote");
  }
  if (!element.matches("div, ul, a") || !FRAME.test(element.getAttribute("class") ?? "")) return false;
  if (element.matches("a")) return true;
  const isInside = element.closest("main, [role=main], article, li, table, [class*=card], [class*=product]");
  return !isInside && !element.querySelector("h1, pre, table, [class*=price]") && charsOf(element) < 0.4 * pageChars;
}

/** Captions, bylines, share buttons and pointers to other stories, within an article of this length. */
function interrupts(element: Element, articleChars: number): boolean {
  if (element.closest("pre, table, blockquote") || element.querySelector("pre, table")) return false;
  if (element.matches("figcaption, button, select, textarea, input, label")) return true;
  const isBlock = element.matches("p, div, section, ul, h2, h3, h4, h5, h6");
  const isInSentence = element.parentElement?.closest("p, li") && !isBlock;
  if (!isInSentence && BESIDE_ARTICLE.test(labelsOf(element)) && charsOf(element) < 0.3 * articleChars) return true;
  const text = isBlock ? element.textContent.trim() : "";
  if (!text || text.length > 1500) return false;
  const linked = linkChars(element) / (charsOf(element) || 1);
  const isList = element.localName === "ul" && charsOf(element) < 0.2 * articleChars;
  return FILLER.test(text) || (text.length < 250 && POINTER.test(text) && linked > 0.4) || (isList && linked > 0.9);
}

function commonAncestor(elements: Element[]): Element {
  const line = [...lineage(elements[0]!)];
  const heights = new Map(line.map((ancestor, height) => [ancestor, height]));
  const meets = (element: Element) => heights.get([...lineage(element)].find((outer) => heights.has(outer))!)!;
  return line[elements.reduce((highest, element) => Math.max(highest, meets(element)), 0)]!;
}

/** Whether the part is one of several posts, as in a forum's thread. */
function hasPeers(part: Element, main: Element): boolean {
  const kindOf = (element: Element) => `${element.localName}.${element.classList[0]}`;
  return [...lineage(part)].some((post) => {
    if (post === main || !holds(main, post) || !/post|comment|message|answer|reply/i.test(labelsOf(post))) return false;
    const siblings = [...(post.parentElement?.children ?? [])];
    return siblings.some((other) => other !== post && kindOf(other) === kindOf(post) && charsOf(other) > 20);
  });
}

/** A title often words its headline a little otherwise. */
function isInTitle(heading: Element): boolean {
  const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const [title, words] = [wordsOf(document.title).join(" "), wordsOf(heading.textContent)];
  return words.filter((word) => title.includes(word)).length > words.length / 2;
}

function findArticle(main: Element): Element | null {
  const kind = declaredKind();
  const isOwn = (element: Element) =>
    isShown(element) && ![...lineage(element)].some((e) => e !== main && holds(main, e) && surrounds(e));
  const generator = document.querySelector("meta[name=generator]")?.getAttribute("content") ?? "";
  const isManual = /sphinx|docutils|mkdocs|docusaurus|vitepress|starlight|rustdoc|gitbook|javadoc/i.test(generator);
  if (kind === "other" || isManual || (!kind && main.querySelector("pre"))) return null;
  const parts = articleParts((element) => element.matches("nav, dialog, [role=navigation], [role=dialog]"));
  const texts = [...(parts ?? [])].filter((part) => !parts!.has(parentOf(part)!) && charsOf(part));
  if (!parts || !texts.length) return null;
  const root = commonAncestor(texts);
  const keep = (element: Element) => [...lineage(element)].forEach((outer) => parts.add(outer));
  texts.forEach(keep);
  const ownChars = (part: Element) =>
    [...part.childNodes].reduce((sum, node) => sum + (node instanceof Text ? lengthOf(node.data) : 0), 0);
  const chars = [...parts].reduce((sum, part) => sum + (part.closest("a") ? 0 : ownChars(part)), 0);
  if (chars < MIN_ARTICLE_CHARS) return null;

  const isData = (element: Element) =>
    element.matches("pre") || (element.querySelector("th") && !element.querySelector("table"));
  const data = queryAll("pre, table", main).filter((element) => isData(element) && isOwn(element));
  const prices = queryAll("span, div, p, b, strong, td, dd, bdi", main).filter(
    (element) =>
      !parts.has(element) && element.childElementCount < 4 && PRICE.test(element.textContent.trim()) && isOwn(element),
  );
  const hasDataBeside = data.some((element) => !holds(root, element) && (!kind || element.matches("pre")));
  if (hasDataBeside && !(kind && data.every((element) => holds(root, element) || element.closest("[id*=comment]"))))
    return null;
  if (kind ? prices.length > 2 && chars < 1500 : prices.length || hasPeers(root, main)) return null;
  if (!kind && main !== document.body && chars < 0.4 * (charsOf(main) - linkChars(main))) return null;
  if (!kind && chars < 1000 && chars < 0.5 * charsOf(main)) return null;

  restoreHeadings(root, parts);
  for (const part of [...parts]) if (part !== root && holds(root, part) && interrupts(part, chars)) parts.delete(part);
  if (kind) trimStory(root, parts);
  for (const element of data.filter((one) => holds(root, one))) {
    keep(element);
    for (const inner of queryAll("*", element)) parts.add(inner);
  }
  article = parts;
  // A story's headline is in the reply's title. Any other page's heading is a part of its content.
  const heading = queryAll("h1", main).find(isOwn);
  if (!heading) return root;
  if (kind && isInTitle(heading)) {
    if (charsOf(heading) < 0.3 * chars) parts.delete(heading);
    return root;
  }
  [heading, ...queryAll("*", heading)].forEach(keep);
  return commonAncestor([root, heading]);
}

/** Call it first, since it decides what `isAround` says. */
export function mainOf(): Element | null {
  article = null;
  if (!document.body) return null;
  pageChars = charsOf(document.body);
  const main = landmark();
  return findArticle(main) ?? main;
}

export const isAround = (element: Element) => (article ? !article.has(element) : surrounds(element));
