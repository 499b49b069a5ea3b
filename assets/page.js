// The page around the panels: theme, tabs, dialogs and downloads.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  const dash = window.dash_clientside;
  const byId = (id) => document.getElementById(id);
  const root = document.documentElement.dataset;

  root.theme = localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  fifa.switchTheme = (clicks, theme) => {
    if (clicks) localStorage.setItem("theme", (root.theme = theme === "dark" ? "light" : "dark"));
    return [root.theme, root.theme === "dark" ? "Light" : "Dark"];
  };

  // Choosing a tab unfolds the dock.
  fifa.showTab = (tab, size) => {
    const { triggered, outputs_list: [pages] } = dash.callback_context;
    const unfolds = size === "folded" && triggered.length === 1 && triggered[0].prop_id === "tab.value";
    root.dock = unfolds ? "usual" : size;
    return [pages.map(({ id }) => id.tab !== tab || root.dock === "folded"), unfolds ? root.dock : dash.no_update];
  };

  // By tab that has been drawn, the graph that it was last told of.
  const told = new Map();
  fifa.feedTab = (selection, tab, size, layouts) => {
    if (size === "folded") return;
    if (!told.has(tab)) dash.set_props({ tab }, { children: layouts[tab] });
    if (selection && told.get(tab) !== selection.graph) {
      dash.set_props(`${tab}-view`, { data: { source: selection.source, graph: selection.graph } });
    }
    told.set(tab, selection?.graph);
    if (selection) dash.set_props(`${tab}-selection`, { data: selection });
  };

  // Cytoscape fits its drawing to the size that it had before a tab was shown or resized.
  const fitting = new ResizeObserver(([{ target }]) => target.clientWidth && target._cyreg.cy.resize().fit(undefined, 6));
  fifa.fitNetwork = () => void setTimeout(() => (fitting.disconnect(), fitting.observe(byId("pattern-network"))), 50);

  // The grid tells of an edit a moment after the click that ends it.
  fifa.afterEditing = (clicks) => new Promise((resolve) => setTimeout(resolve, 150, clicks));

  fifa.download = () => Object.assign(document.createElement("a"), { href: `download?tab=${fifa.tab}`, download: "" }).click();

  // Only a script can open a dialog so that it holds the focus.
  new MutationObserver((changes) => {
    const dialogs = changes.map(({ target }) => target).filter((target) => target.matches("dialog"));
    const opens = (dialog) => dialog.dataset.state.startsWith("open");
    for (const dialog of dialogs) if (!opens(dialog)) dialog.close();
    for (const dialog of dialogs) if (opens(dialog) && !dialog.open) fifa.showDialog(dialog.id);
  }).observe(document.body, { subtree: true, attributeFilter: ["data-state"] });

  fifa.showDialog = (id) => {
    byId(id).showModal();
    [...byId(id).querySelectorAll(".body :is(button, input)")].find((each) => each.checkVisibility())?.focus();
  };

  // The box beside a slider takes its number only when it is left.
  document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches(".dash-range-slider-input") && target.blur());

  // That box would drop a decimal comma, and make 925 of 92,5. No slider reaches the thousands.
  document.addEventListener("beforeinput", (event) => {
    if (!event.target.matches(".dash-range-slider-input") || !event.data?.includes(",")) return;
    event.preventDefault();
    document.execCommand("insertText", false, event.data.replace(",", "."));
  });

  // A list in the grid would need one click to appear and another to open.
  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".choice")) return;
    setTimeout(() => target.querySelector(".ag-picker-field-wrapper")?.dispatchEvent(new MouseEvent("mousedown")), 50);
  });

  // One slip of Esc must not throw a half-filled form away.
  const touched = new WeakSet();
  for (const type of ["input", "pointerdown"]) {
    document.addEventListener(type, ({ target }) => target.closest("#setup .body, #naming .body") && touched.add(target.closest("dialog")), true);
  }
  document.addEventListener("close", ({ target }) => touched.delete(target), true);
  const mayClose = (dialog) => !touched.has(dialog) || confirm("Close this form and lose your changes?");

  document.addEventListener("cancel", (event) => {
    if (event.target.id === "progress") byId("cancel-job").click();
    else if (!mayClose(event.target)) event.preventDefault();
  }, true);

  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".criterion .dash-input-container input")) {
      target.closest(".criterion").querySelector(":scope > .plain").click();
    }
  });

  document.addEventListener("click", ({ target }) => {
    const { closes, clears, reveals, answer } = target.closest("button")?.dataset ?? {};
    if (closes && mayClose(byId(closes))) byId(closes).close();
    if (clears) dash.set_props(clears, { children: null });
    if (reveals) byId(reveals).scrollIntoView({ block: "start" });
    if (answer !== undefined) dash.set_props("answer", { data: [answer, Date.now()] });
  });
})();
