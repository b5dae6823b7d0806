import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/shoelace.js";

document.getElementById("app").innerHTML = `
  <sl-input label="Name" clearable value="Ada"></sl-input><sl-textarea label="Notes"></sl-textarea>
  <sl-select label="Plan"><sl-option value="a">Free</sl-option><sl-option value="b">Paid</sl-option></sl-select>
  <sl-checkbox>Agree</sl-checkbox><sl-switch>Alerts</sl-switch><sl-range label="Volume"></sl-range><sl-rating label="Stars"></sl-rating>
  <sl-radio-group label="Size"><sl-radio value="s">Small</sl-radio><sl-radio value="l">Large</sl-radio></sl-radio-group>
  <sl-button>Save</sl-button><sl-button href="/x">Docs</sl-button><sl-details summary="More">Text</sl-details>
  <sl-tab-group><sl-tab slot="nav" panel="a">One</sl-tab><sl-tab slot="nav" panel="b" closable>Two</sl-tab>
    <sl-tab-panel name="a">First</sl-tab-panel><sl-tab-panel name="b">Second</sl-tab-panel></sl-tab-group>
  <sl-menu><sl-menu-item>Undo</sl-menu-item><sl-menu-item type="checkbox" checked>Wrap</sl-menu-item></sl-menu>
  <sl-tree><sl-tree-item expanded>Fruit<sl-tree-item>Pear</sl-tree-item></sl-tree-item></sl-tree>`;
