/** Runs in every frame once a person has taken over, so that they can see and choose a dropdown's options. */

import { drawPickerInPage } from "./input/picker";

function beforeOpening(event: Event): void {
  const [target] = event.composedPath();
  if (!(target instanceof HTMLSelectElement) || target.multiple || target.size > 1) return;
  drawPickerInPage(target);
  target.getBoundingClientRect(); // The new style must apply before the browser chooses how to open it.
}

addEventListener("pointerdown", beforeOpening, true);
addEventListener("keydown", (event) => [" ", "Enter", "ArrowDown", "ArrowUp"].includes(event.key) && beforeOpening(event), true);
