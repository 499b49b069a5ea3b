// The one selection. Every change goes through `select`, and the server's panels follow the store.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  let drawing = null;
  let history = [];

  // A selection is a list of steps, each adding or subtracting a listed group or some nodes.
  const current = () => history.at(-1) ?? [];

  function select(steps) {
    if (JSON.stringify(steps) !== JSON.stringify(history.at(-1))) history.push(steps);
    const { source, detail, graph } = drawing;
    setProps("failure", { children: null });
    setProps("selection", { data: { source, detail, graph, steps } });
    sessionStorage.setItem(`steps-${graph}`, JSON.stringify(steps));
    const chosen = nodesOf(steps);
    fifa.whenDrawn(graph, "select", (cy) => {
      cy.autounselectify(false);
      cy.batch(() => cy.nodes().unselect().filter((node) => chosen.has(node.data("index"))).select());
      cy.autounselectify(true);
    });
    markCards();
  }

  function markCards() {
    for (const card of document.querySelectorAll("[data-group]")) {
      const step = current().findLast(({ group }) => group === card.dataset.group);
      card.setAttribute("aria-pressed", Boolean(step && !step.subtract));
    }
  }

  function nodesOf(steps) {
    const chosen = new Set();
    for (const { nodes, group, subtract } of steps) {
      for (const node of nodes ?? drawing.regions[group] ?? []) chosen[subtract ? "delete" : "add"](node);
    }
    return chosen;
  }

  fifa.pick = (step, { shiftKey, altKey }) => {
    if (step.nodes?.length === 0 && (shiftKey || altKey)) return;
    const steps = [...(shiftKey || altKey ? current() : []), { ...step, subtract: altKey }];
    if (steps.some(({ group }) => group)) return select(steps[0].subtract ? [] : steps);
    // Nodes alone make one step, so a row stays for as long as a selected node holds it.
    const nodes = [...nodesOf(steps)].sort((one, other) => one - other);
    select(nodes.length ? [{ nodes }] : []);
  };

  // A reload keeps the stored selection; another graph starts on its worst group.
  fifa.open = (opened) => {
    if (!drawing) new MutationObserver(markCards).observe(document.getElementById("findings"), { childList: true });
    drawing = opened;
    history = [];
    fifa.whenDrawn(opened.graph, "open", (cy) => {
      fifa.attach(cy);
      fifa.fit();
    });
    const stored = JSON.parse(sessionStorage.getItem(`steps-${opened.graph}`));
    select(stored ?? (opened.first ? [{ group: opened.first }] : []));
  };

  document.addEventListener("click", (event) => {
    const { group, variable } = event.target.closest("[data-group], [data-variable]")?.dataset ?? {};
    if (variable !== undefined) setProps("variable", { value: variable });
    if (group !== undefined && drawing?.regions[group]) fifa.pick({ group }, event);
  });

  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input:not([type=radio]), textarea, [role=dialog], [role=listbox].dash-dropdown-options");
    if (!drawing || isTyping) return;
    if (event.key === "Escape") select([]);
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && history.length > 1) {
      event.preventDefault();
      select(history.splice(-2)[0]);
    }
  }, true);
})();
