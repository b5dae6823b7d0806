import "@material/web/all.js";

document.getElementById("app").innerHTML = `
  <md-outlined-text-field label="Name"></md-outlined-text-field><md-filled-text-field type="textarea" label="Notes"></md-filled-text-field>
  <md-outlined-select label="Plan"><md-select-option value="a"><div slot="headline">Free</div></md-select-option>
    <md-select-option value="b"><div slot="headline">Paid</div></md-select-option></md-outlined-select>
  <md-checkbox aria-label="Agree"></md-checkbox><md-switch aria-label="Alerts"></md-switch><md-slider aria-label="Volume"></md-slider>
  <md-radio aria-label="Small"></md-radio><md-filled-button>Save</md-filled-button><md-text-button href="/x">Docs</md-text-button>
  <md-tabs><md-primary-tab>One</md-primary-tab><md-primary-tab>Two</md-primary-tab></md-tabs>
  <md-chip-set><md-filter-chip label="New"></md-filter-chip><md-input-chip label="Tag"></md-input-chip></md-chip-set>
  <md-list><md-list-item type="button">Inbox</md-list-item><md-list-item type="link" href="/y">Sent</md-list-item></md-list>`;
