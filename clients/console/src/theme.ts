import { Store } from "./store";

export type Theme = "system" | "light" | "dark";

const KEY = "cellwright.theme";

export const theme = new Store((localStorage.getItem(KEY) ?? "system") as Theme);

export function setTheme(chosen: Theme): void {
  localStorage.setItem(KEY, chosen);
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}
