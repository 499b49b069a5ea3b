// A freehand lasso or a box over any element. The graph and the t-SNE map have one each.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});

  fifa.pointOf = (event, element) => {
    const corner = element.getBoundingClientRect();
    return { x: event.clientX - corner.left, y: event.clientY - corner.top };
  };

  // `onEnd` gets the outline's corners, or the one point of a click.
  fifa.addLasso = (element, toolNow, onEnd) => {
    element.insertAdjacentHTML("beforeend", '<svg class="lasso"><polygon/></svg>');
    const polygon = element.querySelector(".lasso polygon");
    let trail = null;
    const outline = () => {
      const [from, to] = [trail[0], trail.at(-1)];
      return toolNow() === "box" ? [from, { x: to.x, y: from.y }, to, { x: from.x, y: to.y }] : trail;
    };
    const stop = () => {
      trail = null;
      polygon.removeAttribute("points");
    };
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      trail = [fifa.pointOf(event, element)];
      if (toolNow() !== "pan") element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      if (!trail) return;
      trail.push(fifa.pointOf(event, element));
      if (toolNow() !== "pan") polygon.setAttribute("points", outline().map(({ x, y }) => `${x},${y}`).join(" "));
    });
    element.addEventListener("pointercancel", stop);
    element.addEventListener("pointerup", (event) => {
      if (!trail) return;
      const [first, corners] = [trail[0], outline()];
      const isClick = trail.every(({ x, y }) => Math.hypot(x - first.x, y - first.y) < 4);
      stop();
      if (isClick || toolNow() !== "pan") onEnd(isClick ? [first] : corners, event);
    });
  };
})();
