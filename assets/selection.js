// The one selection. Every change goes through `show`, and the server's panels follow the store.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  let view = null;
  // Each entry has the steps that pick the rows (see `Step` in state.py), and whether it came
  // with a change to the named groups, which the server must then undo.
  let history = [];
  let shown = 0;

  const current = () => history.at(-1)?.steps ?? [];
  const areNodes = (steps) => steps.every((step) => step.nodes);

  function select(steps, isEdit = false) {
    if (isEdit || !history.length || JSON.stringify(steps) !== JSON.stringify(current())) {
      history.push({ steps, isEdit });
    }
    show();
  }

  function show() {
    const [{ source, graph }, steps] = [view, current()];
    if (document.getElementById("failure").textContent) setProps("failure", { children: null });
    setProps("selection", { data: { source, graph, steps, turn: ++shown } });
    sessionStorage.setItem("selection", JSON.stringify({ graph, steps }));
    const isQuick = steps.length < 2 && steps.every((step) => step.group);
    document.getElementById("verdict").toggleAttribute("data-stale", !isQuick);
    if (isQuick) setProps("judged", { data: { source, graph, steps, turn: shown } });
    if (areNodes(steps)) fifa.ring(graph, steps[0]?.nodes ?? []);
    markCards();
  }

  function markCards() {
    for (const card of document.querySelectorAll("[data-group]")) {
      const step = current().findLast(({ group }) => group === card.dataset.group);
      card.setAttribute("aria-pressed", Boolean(step && step.how !== "subtract"));
    }
    const edited = history.at(-1)?.isEdit && document.querySelector("#my-groups [aria-pressed=true]");
    if (edited) edited.scrollIntoView({ block: "nearest" });
  }

  // Shift adds and Alt subtracts. Otherwise the step replaces the selection, or else narrows it.
  fifa.pick = (step, { shiftKey, altKey }, narrows = false) => {
    const how = altKey ? "subtract" : shiftKey ? "add" : narrows ? "narrow" : null;
    if (how && step.nodes?.length === 0) return;
    if (!how || !current().length) return select(altKey || step.nodes?.length === 0 ? [] : [step]);
    if (!areNodes([...current(), step])) return select([...current(), { ...step, how }]);
    // Nodes alone make one step, so a row stays for as long as a selected node holds it.
    const nodes = new Set(current()[0].nodes);
    for (const node of step.nodes) nodes[altKey ? "delete" : "add"](node);
    select(nodes.size ? [{ nodes: [...nodes].sort((one, other) => one - other) }] : []);
  };

  fifa.isSelected = () => current().length > 0;

  fifa.mark = ({ nodes, ...selection }) => {
    if (selection.turn !== shown) return;
    if (!areNodes(selection.steps)) fifa.ring(selection.graph, nodes);
    judgeWhenPainted(selection);
  };

  // Fitting a recogniser takes ten times as long as the other panels, and would hold them up.
  function judgeWhenPainted(selection, wasLoading = true) {
    const verdict = document.getElementById("verdict");
    if (selection.turn !== shown || !verdict.hasAttribute("data-stale")) return;
    const isLoading = Boolean(document.querySelector("main [data-dash-is-loading]"));
    if (isLoading || wasLoading) return void setTimeout(judgeWhenPainted, 60, selection, isLoading);
    verdict.removeAttribute("data-stale");
    setProps("judged", { data: selection });
  }

  // What the server wants selected, as after naming a group.
  fifa.obey = ({ steps, isEdit, isUndo }) => {
    if (!isUndo) return select(steps ?? current(), isEdit);
    const place = history.findLastIndex((entry) => entry.isEdit);
    if (place > 0) history.length = place;
    show();
  };

  fifa.tellStale = ({ graph, message }) => {
    if (graph === view?.graph) setProps("failure", { children: message });
  };

  fifa.lastSource = () => [sessionStorage.getItem("source")];

  // A reload keeps the stored selection; another graph starts where the server says.
  fifa.open = (drawing) => {
    if (!view) new MutationObserver(markCards).observe(document.getElementById("lists"), { childList: true, subtree: true });
    view = drawing;
    history = [];
    document.getElementById("lists").scrollTop = 0;
    sessionStorage.setItem("source", view.source);
    fifa.showGraph(view.graph);
    const stored = JSON.parse(sessionStorage.getItem("selection"));
    select(stored?.graph === view.graph ? stored.steps : view.first);
  };

  document.addEventListener("click", (event) => {
    const { group, variable, row } = event.target.closest("[data-group], [data-variable], [data-row]")?.dataset ?? {};
    if (variable !== undefined) setProps("variable", { value: variable });
    if (row !== undefined && view) fifa.pick({ rows: [Number(row)], has_errors: true }, event);
    if (group !== undefined && view) fifa.pick({ group }, event);
  });

  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input:not([type=radio], [type=checkbox]), textarea, [role=dialog], .dash-dropdown-options");
    if (!view || isTyping || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape") select([]);
    if (event.key === "z" && (event.ctrlKey || event.metaKey) && history.length > 1) {
      event.preventDefault();
      if (history.at(-1).isEdit) return document.getElementById("undo-edit").click();
      history.pop();
      show();
    }
  }, true);
})();
