// What only the browser can do for the graph: follow the pointer, and repaint without a reload.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  const byId = (id) => document.getElementById(id);
  const cytoscape = () => byId("graph")?._cyreg?.cy;
  let tool = "lasso";
  let colourLines = [];

  // Cytoscape warns in the console whenever this is set, even to dash-cytoscape's own default.
  delete window.dash_cytoscape.Cytoscape.defaultProps.wheelSensitivity;

  // Dash may tell us of a graph before Cytoscape has drawn it. A newer job replaces a waiting one.
  const waiting = {};
  const whenDrawn = (graph, job, action) => {
    cancelAnimationFrame(waiting[job]);
    const cy = cytoscape();
    if (cy?.hasElementWithId(`${graph}-0`)) action(cy);
    else waiting[job] = requestAnimationFrame(() => whenDrawn(graph, job, action));
  };

  fifa.fit = () => {
    const cy = cytoscape().resize().fit(undefined, 14);
    if (cy.zoom() > 1.8) cy.zoom(1.8).center();
  };

  fifa.useTool = (name) => {
    tool = byId("canvas").dataset.tool = name;
  };

  fifa.recolour = ({ graph, colours, lines }) =>
    whenDrawn(graph, "recolour", (cy) => {
      colourLines = lines;
      cy.batch(() => cy.nodes().forEach((node) => void node.data("colour", colours[node.data("index")])));
    });

  fifa.ring = (graph, nodes) =>
    whenDrawn(graph, "ring", (cy) => {
      const chosen = new Set(nodes);
      cy.autounselectify(false);
      cy.batch(() => cy.nodes().unselect().filter((node) => chosen.has(node.data("index"))).select());
      cy.autounselectify(true);
    });

  fifa.showGraph = (graph) =>
    whenDrawn(graph, "show", (cy) => {
      attach(cy);
      fifa.fit();
    });

  const attach = (cy) => {
    if (cy.scratch("attached")) return;
    cy.scratch("attached", true);
    const canvas = byId("canvas");
    const followViewport = () => {
      const { x, y } = cy.pan();
      byId("outlines").style.transform = `translate(${x}px, ${y}px) scale(${cy.zoom()})`;
    };
    cy.on("viewport", followViewport);
    followViewport();
    // The panel, not the canvas: a taller legend must not throw the user's zoom away.
    new ResizeObserver(fifa.fit).observe(canvas.parentElement);
    addWheel(cy, canvas);
    addHoverCard(cy, canvas);
    addLasso(cy, canvas);
  };

  function nodeAt(cy, { x, y }) {
    const gap = (node) => {
      const centre = node.renderedPosition();
      return Math.hypot(centre.x - x, centre.y - y) - node.renderedWidth() / 2;
    };
    const nearest = cy.nodes().min(gap);
    return nearest.value < 3 ? nearest.ele : null;
  }

  // Cytoscape's own zoom is too quick.
  function addWheel(cy, canvas) {
    const zoom = (event) => {
      event.preventDefault();
      event.stopPropagation();
      const level = cy.zoom() * 1.0015 ** -(event.deltaY * (event.deltaMode ? 30 : 1));
      cy.zoom({ level, renderedPosition: fifa.pointOf(event, canvas) });
    };
    canvas.addEventListener("wheel", zoom, { capture: true, passive: false });
  }

  function addHoverCard(cy, canvas) {
    const card = Object.assign(document.createElement("div"), { id: "hover-card", hidden: true });
    canvas.append(card);
    canvas.addEventListener("pointerleave", () => (card.hidden = true));
    canvas.addEventListener("pointermove", (event) => {
      const point = fifa.pointOf(event, canvas);
      const node = event.buttons ? null : nodeAt(cy, point);
      card.hidden = !node;
      if (!node) return;
      card.textContent = [...node.data("card"), colourLines[node.data("index")] ?? ""].join("\n").trim();
      card.style.left = `${Math.min(point.x + 12, canvas.clientWidth - card.offsetWidth - 4)}px`;
      card.style.top = `${point.y + (point.y > 90 ? -card.offsetHeight - 10 : 18)}px`;
    });
  }

  function addLasso(cy, canvas) {
    // Cytoscape would pan on these, so it gets them only while the tool is Pan.
    for (const type of ["mousedown", "touchstart"]) {
      canvas.addEventListener(type, (event) => tool === "pan" || event.stopPropagation(), true);
    }
    fifa.addLasso(canvas, () => tool, (corners, event) => {
      const nodes = corners.length === 1
        ? [nodeAt(cy, corners[0])].filter(Boolean)
        : cy.nodes().filter((node) => encloses(corners, node.renderedPosition()));
      fifa.pick({ nodes: nodes.map((node) => node.data("index")) }, event);
    });
  }

  // By winding number, so that a lasso which laps its own start still holds what it circled.
  function encloses(corners, { x, y }) {
    let turns = 0;
    corners.forEach((from, index) => {
      const to = corners[(index + 1) % corners.length];
      const crosses = from.y > y !== to.y > y;
      if (crosses && x < from.x + ((y - from.y) * (to.x - from.x)) / (to.y - from.y)) {
        turns += Math.sign(to.y - from.y);
      }
    });
    return turns !== 0;
  }
})();
