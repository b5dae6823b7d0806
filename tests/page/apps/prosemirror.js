import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const doc = schema.node("doc", null, [schema.node("paragraph", null, [schema.text("Old text")])]);
window.view = new EditorView(document.getElementById("app"), {
  state: EditorState.create({ doc }),
  attributes: { "aria-label": "Body" },
});
