import { python } from "@codemirror/lang-python";
import { basicSetup, EditorView } from "codemirror";

const doc = Array.from({ length: 400 }, (_, n) => `def f${n}():\n    return ${n}\n`).join("");
const extensions = [basicSetup, python(), EditorView.theme({ "&": { height: "300px" } })];
const view = new EditorView({ doc, extensions, parent: document.body });
document.querySelector("button").onclick = () =>
  fetch("/saved", { method: "POST", body: JSON.stringify(view.state.doc.toString()) });
