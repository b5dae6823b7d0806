/** The text of a PDF. It runs in a blank page of the session's own browser, since the file may be hostile. */

import { getDocument } from "unpdf/pdfjs";

export async function read(base64: string): Promise<string> {
  const data = Uint8Array.from(atob(base64), (sign) => sign.charCodeAt(0));
  try {
    const file = await getDocument({ data, disableFontFace: true, verbosity: 0 }).promise;
    const pages: string[] = [];
    for (let number = 1; number <= file.numPages; number++) {
      const page = await file.getPage(number);
      const { items } = await page.getTextContent();
      pages.push(items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join(""));
      page.cleanup();
    }
    const { Title } = (await file.getMetadata()).info as { Title?: string };
    return JSON.stringify({ title: Title ?? "", text: pages.join("\n\n").trim().replace(/\p{Surrogate}/gu, "\ufffd") });
  } catch (error) {
    const isLocked = (error as Error).name === "PasswordException";
    return JSON.stringify({ problem: isLocked ? "it needs a password" : "it is damaged" });
  }
}
