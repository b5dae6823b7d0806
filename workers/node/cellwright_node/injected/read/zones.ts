/** Where things are in relation to the screen, which decides what a snapshot spends its budget on. */

import { lineage } from "../model/dom";

/** In order of priority. `page/read/snapshots.py` has the same numbers. */
export const enum Zone {
  Overlay,
  Screen,
  After,
  Before,
}

/** The band of the viewport in which an element's children can be seen. */
export interface Band {
  top: number;
  bottom: number;
  overlay: boolean;
}

export const wholeScreen = (overlay = false): Band => ({ top: 0, bottom: innerHeight, overlay });

export function zoneOf(top: number, bottom: number, band: Band): Zone {
  if (top >= band.bottom) return Zone.After;
  if (bottom <= band.top && top < band.top) return Zone.Before;
  return band.overlay ? Zone.Overlay : Zone.Screen;
}

export function zoneOfBox(box: DOMRect, band: Band, width: number): Zone {
  const zone = zoneOf(box.top, box.bottom, band);
  return zone <= Zone.Screen && (box.right < 0 || box.left >= width) ? Zone.After : zone;
}

const SAMPLES = [0.03, 0.5, 0.97];

/**
 * Elements that may have something on screen although their own box is off it, as a footer has with a fixed banner.
 * Only reading every element's style would find them all, so this asks what is at the screen's edges and middle.
 */
export function holdersOfOverlays(): Set<Element> {
  const seen = [
    ...document.querySelectorAll("dialog[open], [popover], [role=dialog], [role=alertdialog], [role=alert]"),
  ];
  for (const x of SAMPLES) {
    for (const y of SAMPLES)
      seen.push(document.elementFromPoint(x * innerWidth, (y === 0.97 ? 0.94 : y) * innerHeight)!);
  }
  return new Set(seen.flatMap((element) => [...lineage(element)]));
}
