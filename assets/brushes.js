// Turn what is dragged, clicked or ticked in the other panels into steps of the selection.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  const dash = window.dash_clientside;
  const trigger = () => dash.callback_context.triggered[0].prop_id;

  // Plotly does not tell which keys were down.
  let keys = {};
  document.addEventListener("pointerup", (event) => (keys = event), true);
  document.addEventListener("keydown", (event) => (keys = event), true);

  // To about a pixel's worth of digits, so that the rule reads well.
  function rounded(ends, axis) {
    if (axis.type === "date") return ends.map((end) => `${end} 00:00:00`.slice(0, 19).replace(/ (\d\d) .*/, " $1:00").replace(/:(\d\d) .*/, ":$1"));
    const step = 10 ** Math.floor(Math.log10(Math.abs(ends[1] - ends[0]) / 30 || 1));
    return ends.map((end) => Number((Math.round(end / step) * step).toPrecision(12)));
  }

  function brushed({ range }, { meta, xaxis, yaxis }) {
    if (range.x2) return { where: [[meta.x, "is missing"]] };
    const x = rounded(range.x, xaxis);
    if (meta.is_error) return { error: x };
    const up = meta.y ? [[meta.y, "between", rounded(range.y, yaxis)]] : [];
    return { where: [[meta.x, "between", x], ...up] };
  }

  // A label of `false` is the bar of the pooled categories, and none at all is that of the gaps.
  function clicked({ points: [point] }, { meta }) {
    const axes = ["x", "y"].filter((axis) => meta[axis]);
    const labels = axes.map((axis) => meta.labels[point[axis]]);
    if (labels.includes(false)) return null;
    return { where: axes.map((axis, at) => (labels[at] === undefined ? [meta[axis], "is missing"] : [meta[axis], "is", labels[at]])) };
  }

  // Each point of a figure over periods knows the first and the last that it holds.
  function timed({ points }, { meta }) {
    const ends = points.flatMap((point) => point.customdata ?? []);
    return ends.length ? { ...meta.picks, periods: [Math.min(...ends), Math.max(...ends)] } : null;
  }

  function pick(brush, click, { layout }, narrows) {
    const isClick = trigger().endsWith(".clickData");
    const { meta } = layout;
    if (meta?.space && !isClick && brush?.lassoPoints) {
      const { x, y } = brush.lassoPoints;
      return fifa.pick({ space: meta.space, corners: x.map((at, n) => [at, y[n]]), has_errors: true }, keys);
    }
    if (!meta || !(isClick ? click && (meta.labels || meta.picks) : brush?.range)) return;
    const step = meta.picks ? timed(isClick ? click : brush, layout) : isClick ? clicked(click, layout) : brushed(brush, layout);
    // Or the same click a second time would be no change, and go unheard.
    if (isClick) dash.set_props(dash.callback_context.triggered_id, { clickData: null });
    if (step) fifa.pick({ ...step, has_errors: Boolean(meta.has_errors) }, keys, narrows || (isClick && !meta.picks && !meta.replaces));
  }
  fifa.setByBrush = (brush, click, figure) => pick(brush, click, figure, false);
  fifa.narrowByBrush = (brush, click, figure) => pick(brush, click, figure, true);
  fifa.setByChart = (brushes, clicks, figures) => {
    const { triggered, triggered_id: id, inputs_list: [charts] } = dash.callback_context;
    const place = charts.findIndex((chart) => chart.id.chart === id?.chart);
    if (triggered.length === 1 && place >= 0) pick(brushes[place], clicks[place], figures[place], false);
  };

  let space = null;
  fifa.useMap = (ready) => {
    space = ready?.space;
    const map = document.getElementById("map");
    if (map.querySelector(".lasso")) return;
    // The picture has a margin of 2% around the places from 0 to 1.
    const placed = ({ x, y }) => [x / map.clientWidth, y / map.clientHeight].map((at) => +(at * 1.04 - 0.02).toFixed(4));
    fifa.addLasso(map, () => "lasso", (corners, event) => {
      if (space && corners.length > 2) fifa.pick({ space, corners: corners.map(placed) }, event);
    });
  };

  window.dashAgGridFunctions = { asGiven: () => 0 };

  fifa.sortingOf = (columns, before) => {
    const { colId, sort } = columns?.find((column) => column.sort) ?? {};
    return colId === before?.colId && sort === before?.sort ? dash.no_update : colId ? { colId, sort } : null;
  };

  const ticked = (here, elsewhere) => [...elsewhere, ...(here ?? []).map((row) => row.position)];

  fifa.offerTicked = (...ticks) => {
    const isNone = !ticked(...ticks).length;
    return [isNone, isNone || !fifa.isSelected()];
  };

  fifa.pickTicked = (kept, dropped, ...ticks) =>
    fifa.pick({ rows: ticked(...ticks), has_errors: true }, trigger().startsWith("drop") ? { altKey: true } : keys);
})();
