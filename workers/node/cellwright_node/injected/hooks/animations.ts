/** Which of the page's animations are worth waiting for. */

import { alive, shadowRoots } from "./handlers";

const MAX_MS = 1000;
const COSMETIC = /color|shadow|background|border|outline|fill|stroke|filter|decoration/;

let alreadyMoving = new WeakSet<Element>();

function running(): Animation[] {
  const scopes = [document, ...alive(shadowRoots)];
  return scopes.flatMap((scope) => scope.getAnimations()).filter((animation) => animation.playState === "running");
}

/** Whether it will end soon, and may change what can be read or clicked. A spinner, a ripple or a tint does not. */
function matters(animation: Animation): boolean {
  const effect = animation.effect as KeyframeEffect | null;
  const target = effect?.target;
  if (!target || alreadyMoving.has(target)) return false;
  if (effect.pseudoElement && !effect.pseudoElement.startsWith("::view-transition")) return false;
  if (!target.hasChildNodes() && !target.shadowRoot && !animation.onfinish) return false;
  if (animation instanceof CSSTransition && COSMETIC.test(animation.transitionProperty)) return false;
  return Number(effect.getComputedTiming().endTime) - Number(animation.currentTime) <= MAX_MS;
}

export function noteWhatMoves(): void {
  const targets = running().map((animation) => (animation.effect as KeyframeEffect | null)?.target);
  alreadyMoving = new WeakSet(targets.filter((target) => !!target));
}

export const newAnimations = () => running().filter(matters);
