// The bar above the notebook: says where the work is kept, saves it, and takes it out and in.
(() => {
  const versions = {{ versions | tojson }};
  const path = new URLSearchParams(location.search).get("path");
  const language = Object.keys(versions).find(key => versions[key].file === path) ?? Object.keys(versions)[0];
  const words = versions[language];

  const settings = document.getElementById("jupyter-config-data");
  const locale = {"@jupyterlab/translation-extension:plugin": {locale: {de: "de_DE", en: "en"}[language]}};
  // JupyterLite rewrites its settings once, just before it starts.
  new MutationObserver((_, observer) => {
    observer.disconnect();
    settings.textContent = JSON.stringify({...JSON.parse(settings.textContent), settingsOverrides: locale});
  }).observe(settings, {childList: true});

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const panel = () => window.jupyterapp?.shell.currentWidget?.content?.model?.cells && jupyterapp.shell.currentWidget;

  function download() {
    const {context} = panel();
    const file = new Blob([JSON.stringify(context.model.toJSON(), null, 1)], {type: "application/x-ipynb+json"});
    make("a", {href: URL.createObjectURL(file), download: context.path.split("/").pop()}).click();
  }

  async function load({target}) {
    const {context} = panel(), text = await target.files[0].text();
    target.value = "";
    let notebook;
    try { notebook = JSON.parse(text); } catch { /* said below */ }
    if (!Array.isArray(notebook?.cells)) return alert(words.not_notebook);
    if (!confirm(words.replace)) return;
    download();
    context.model.fromJSON(notebook);
    await context.save();
  }

  const status = make("b", {role: "status"}, words.loading);
  const picker = make("input", {type: "file", accept: ".ipynb,.json", hidden: true, onchange: load});
  const buttons = [
    make("button", {onclick: download, disabled: true}, words.download),
    make("button", {onclick: () => picker.click(), disabled: true}, words.load),
    make("button", {onclick: () => panel().sessionContext.restartKernel(), disabled: true}, words.restart),
  ];
  const bar = make("div", {id: "lab-bar", lang: language}, ...buttons, picker, status, make("div", {}, `${words.kept} ${words.endless}`));
  const style = make("style", {}, `
    #lab-bar { position: fixed; inset: 0 0 auto; z-index: 10000; padding: 6px 12px; font: 14px/1.4 system-ui, sans-serif; background: #e8f1f9; color: #1c2128; }
    #lab-bar button { font: inherit; margin: 0 8px 4px 0; padding: 3px 10px; cursor: pointer; }
    #main { top: var(--lab-bar) !important; }`);
  addEventListener("DOMContentLoaded", () => document.documentElement.append(style, bar));
  new ResizeObserver(() => {
    document.documentElement.style.setProperty("--lab-bar", `${bar.offsetHeight}px`);
    dispatchEvent(new Event("resize"));
  }).observe(bar);

  // JupyterLite by itself saves only every two minutes.
  let isSaving = false, hasStarted = false, hasFailed = false;
  setInterval(async () => {
    const context = panel()?.context;
    if (!context?.isReady || isSaving) return;
    for (const button of buttons) button.disabled = false;
    hasStarted ||= context.sessionContext.session?.kernel?.status === "idle";
    if (context.model.dirty) {
      isSaving = true;
      hasFailed = await context.save().then(() => false, () => true);
      isSaving = false;
    }
    status.textContent = hasFailed ? words.not_saved : hasStarted ? words.saved : words.loading;
  }, 500);
})();
