// The one selection. Every change goes through `select`, and the server's panels follow the store.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  let drawing = null;
  let history = [];

  const current = () => history.at(-1);
  const nodesOf = (choice) => choice.nodes ?? drawing.regions[choice.group] ?? [];

  function select(choice) {
    history.push(choice);
    const { source, graph } = drawing;
    setProps("failure", { children: null });
    setProps("selection", { data: { ...choice, source, graph } });
    sessionStorage.setItem(`selection-${graph}`, JSON.stringify(choice));
    const chosen = new Set(nodesOf(choice));
    fifa.whenDrawn(graph, "select", (cy) => {
      cy.autounselectify(false);
      cy.batch(() => cy.nodes().unselect().filter((node) => chosen.has(node.data("index"))).select());
      cy.autounselectify(true);
    });
    markCard();
  }

  function markCard() {
    for (const card of document.querySelectorAll("[data-group]")) {
      card.setAttribute("aria-pressed", card.dataset.group === current()?.group);
    }
  }

  function combine(nodes, { shiftKey, altKey }) {
    const before = nodesOf(current());
    const after = altKey ? before.filter((node) => !nodes.includes(node)) : shiftKey ? [...before, ...nodes] : nodes;
    return [...new Set(after)].sort((one, other) => one - other);
  }

  fifa.pick = (picked, event) => {
    if (!picked.length && (event.shiftKey || event.altKey)) return;
    const nodes = combine(picked, event);
    select(nodes.length ? { nodes } : {});
  };

  // A reload keeps the stored selection; another graph starts on its worst group.
  fifa.open = (opened) => {
    if (!drawing) new MutationObserver(markCard).observe(document.getElementById("findings"), { childList: true });
    drawing = opened;
    history = [];
    fifa.whenDrawn(opened.graph, "open", (cy) => {
      fifa.attach(cy);
      fifa.fit();
    });
    const stored = JSON.parse(sessionStorage.getItem(`selection-${opened.graph}`));
    select(stored ?? (opened.first ? { group: opened.first } : {}));
  };

  document.addEventListener("click", (event) => {
    const { group, variable } = event.target.closest("[data-group], [data-variable]")?.dataset ?? {};
    if (variable !== undefined) setProps("variable", { value: variable });
    if (group === undefined || !drawing) return;
    if (event.shiftKey || event.altKey) fifa.pick(drawing.regions[group], event);
    else select({ group });
  });

  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input:not([type=radio]), textarea, [role=dialog], [role=listbox].dash-dropdown-options");
    if (!drawing || isTyping) return;
    if (event.key === "Escape") select({});
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && history.length > 1) {
      event.preventDefault();
      select(history.splice(-2)[0]);
    }
  }, true);
})();
