/** What a collapsed box hides. It does not hide a descendant that is positioned against something outside it. */

export const enum Clip {
  None,
  /** The box is not positioned, so an absolute descendant escapes it. */
  Flow,
  /** Only a fixed descendant escapes. */
  Positioned,
}

export const collapsed = (clip: Clip, style: CSSStyleDeclaration) =>
  Math.max(clip, style.position === "static" ? Clip.Flow : Clip.Positioned) as Clip;

/** For an element inside a collapsed box. */
export function clipOf(outer: Clip, style: CSSStyleDeclaration): Clip {
  const position = style.position;
  if (position === "fixed" || (position === "absolute" && outer === Clip.Flow)) return Clip.None;
  return position === "static" ? outer : Clip.Positioned;
}

/** The body's overflow is the page's own, unless the root has one too. */
export function bodyScrollsPage(element: Element): boolean {
  return element === document.body && getComputedStyle(document.documentElement).overflow === "visible";
}
