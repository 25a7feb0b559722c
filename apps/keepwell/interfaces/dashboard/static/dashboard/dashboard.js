// The little that HTML and htmx leave over. An element asks for a behaviour with a data attribute.

const dialog = document.getElementById("dialog");

const clicks = {
  back: () => history.back(),
  close: (button) => (button.closest("dialog") ? dialog.close() : history.back()),
  menu: (button) => button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true"),
  "theme-switch": () => {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  },
  copy: async (button) => {
    const text = button.parentElement.querySelector("pre");
    // A page that is served without TLS has no clipboard, and leaves the text selected.
    getSelection().selectAllChildren(text);
    const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
    button.lastElementChild.textContent = copied ? "Copied" : "Selected";
  },
  // On a checkbox, with the name of the others in its form that follow it.
  all: (box) => {
    for (const other of box.form.elements) if (other.name === box.dataset.all) other.checked = box.checked;
  },
};

document.addEventListener("click", (event) => {
  for (const [name, act] of Object.entries(clicks)) {
    const element = event.target.closest(`[data-${name}]`);
    if (element) act(element);
  }
  for (const menu of document.querySelectorAll(".switcher[open]")) menu.open = menu.contains(event.target);
});

document.addEventListener("htmx:afterSwap", (event) => {
  if (event.target !== dialog) return;
  dialog.close();
  dialog.showModal();
});

// A dialog that reports a change has `data-reload`, so that the page behind it shows the change too.
dialog.addEventListener("close", () => {
  if (dialog.open) return;
  if (dialog.querySelector("[data-reload]")) location.reload();
  dialog.replaceChildren();
});

// A progress bar in a form with files shows their upload.
document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress[data-upload]");
  if (bar && detail.total) Object.assign(bar, { hidden: false, max: detail.total, value: detail.loaded });
});

document.addEventListener("htmx:beforeRequest", (event) => event.target.querySelector(".problem")?.replaceChildren());

for (const trouble of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(trouble, () => {
    dialog.close();
    document.getElementById("offline").hidden = false;
    scrollTo(0, 0);
  });
}
