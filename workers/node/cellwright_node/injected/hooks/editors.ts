/** Asks a code editor for its whole text, which only the page's own world can do. */

/* eslint-disable @typescript-eslint/no-explicit-any -- these are other libraries' objects */

import { answer } from "../model/channel";

function monacoText(root: HTMLElement): unknown {
  const { monaco, codeEditors } = window as any;
  const editors: any[] = [
    ...(monaco?.editor?.getEditors?.() ?? []),
    ...(Array.isArray(codeEditors) ? codeEditors : []),
  ];
  const model = monaco?.editor?.getModels?.().find((each: any) => String(each.uri) === root.dataset.uri);
  return (editors.find((editor) => editor.getDomNode?.() === root) ?? model)?.getValue();
}

function codeMirrorText(root: HTMLElement): unknown {
  const content: any = root.querySelector(".cm-content");
  const drawn = content?.cmTile ?? content?.cmView;
  return (drawn?.view ?? drawn?.root?.view ?? drawn?.rootView?.view)?.state.doc.toString();
}

export function serveEditors(): void {
  answer(
    "editor",
    (root: any) =>
      root.CodeMirror?.getValue() ?? root.env?.editor?.getValue() ?? codeMirrorText(root) ?? monacoText(root),
  );
  // A bundled Monaco can be reached only if this setting of its own is on.
  let settings: any;
  const set = (value: any) => {
    if (Object.isExtensible(value)) value.globalAPI = true;
    settings = value;
  };
  if (!("MonacoEnvironment" in window))
    Object.defineProperty(window, "MonacoEnvironment", { get: () => settings, set, configurable: true });
}
