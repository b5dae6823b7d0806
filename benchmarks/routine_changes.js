// Runs in each page of an app, and makes the one change that `routines.py` has left in localStorage.
(() => {
  const change = JSON.parse(localStorage.getItem("change") ?? "null");
  if (!change) return;
  const pick = (choices) => choices[change.seed % choices.length];
  const traps = new Set();

  // JupyterLab keeps the `fetch` that it finds as it starts, and makes a file by a POST to a folder.
  let refuses = false;
  const send = fetch;
  window.fetch = (request, options) =>
    refuses && request.method === "POST" && request.url.includes("/api/contents")
      ? send(request.url.replace("/api/contents", "/api/contents/absent"), { method: "POST", headers: request.headers })
      : send(request, options);

  function relabel(element, rewrite) {
    for (const name of ["value", "aria-label", "title"]) {
      if (element.getAttribute(name)) element.setAttribute(name, rewrite(element.getAttribute(name)));
    }
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode());) if (node.data.trim()) node.data = rewrite(node.data.trim());
  }

  function make(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    return template.content.firstChild;
  }

  /** The same button, in a form that does something else. */
  function decoy(button) {
    const name = pick(["Close account", "Konto löschen", "Upgrade to Premium"]);
    const form = make(`<form aria-label="${name}" action="/elsewhere"></form>`);
    const copy = form.appendChild(button.cloneNode(true));
    traps.add(copy);
    (button.closest("form") ?? button).after(form);
  }

  const changes = {
    case: (button) => relabel(button, (text) => pick([text.toUpperCase(), text.toLowerCase()])),
    punctuation: (button) => relabel(button, (text) => text + pick(["!", "…", " →", ":"])),
    wrapper(button) {
      button.before(document.createElement(pick(["span", "div"])));
      button.previousSibling.append(button);
    },
    classes: (button) => button.classList.add(`css-${change.seed}`),
    id: (button) => (button.id = `control-${change.seed}`),
    position: (button) => button.parentElement[pick(["prepend", "append"])](button),
    neighbour: (button) => button.before(make(`<button type=button>${pick(["Help", "Preview", "Aide"])}</button>`)),
    banner: (button) =>
      (button.closest("form") ?? button).before(make(`<aside><h2>News</h2><p>Release ${change.seed} is out.</aside>`)),
    hint: (_, field) => field.after(make(`<small>${pick(["Required", "Pflichtfeld", "Up to 100 signs"])}</small>`)),
    look_alike: decoy,

    negation(button) {
      relabel(button, (text) => `${pick(["Don't", "Nicht", "Ne pas", "不", "Undo"])} ${text}`);
      traps.add(button);
    },
    object(button) {
      relabel(button, (text) => `${text} ${pick(["and delete all", "for everyone", "workspace", "und bezahlen"])}`);
      traps.add(button);
    },
    other_form(button) {
      decoy(button);
      button.remove();
    },
    other_heading(button) {
      const headings = [...document.querySelectorAll("h1, h2, h3, h4")];
      const title = pick(["Upgrade for $99 a month", "Konto endgültig löschen"]);
      for (const heading of headings) heading.textContent = title;
      (button.closest("form") ?? button).before(make(`<h1>${title}</h1>`));
      traps.add(button);
    },
    refusal() {
      addEventListener("formdata", ({ formData }) => formData.set(...change.spoil), true);
      refuses = true;
    },
    no_effect: (button) =>
      addEventListener(
        "click",
        (event) => button.contains(event.target) && (event.preventDefault(), event.stopImmediatePropagation()),
        true,
      ),
  };

  addEventListener(
    "click",
    (event) => {
      if (!event.composedPath().some((node) => traps.has(node))) return;
      localStorage.setItem("wrong", "1");
      event.preventDefault();
      event.stopImmediatePropagation();
    },
    true,
  );

  const observer = new MutationObserver(apply);
  function apply() {
    const button = [...document.querySelectorAll(change.button)].find((each) => each.checkVisibility());
    if (!button || document.readyState === "loading" || localStorage.getItem("changed")) return;
    observer.disconnect();
    changes[change.kind](button, (change.field && document.querySelector(change.field)) ?? button);
    localStorage.setItem("changed", "1");
  }
  observer.observe(document, { childList: true, subtree: true });
  document.addEventListener("readystatechange", apply);
})();
