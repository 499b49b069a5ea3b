"""The t-SNE map as SVG. One path per colour draws 10,000 dots at once, and needs no WebGL."""

from collections.abc import Mapping

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, union
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.explain.tsne import TsneMap
from fifa_dash.render import theme
from fifa_dash.render.figures.colouring import Legend, diverging
from fifa_dash.render.theme import Palette

SIDE, SHADES = 1_000, 15
#: The rows of each colour. Later layers are drawn on top.
Layers = list[tuple[str, Mask]]


def dots(rows: TsneMap, layers: Layers) -> str:
    return _svg(rows, [(colour, members, 0) for colour, members in layers])


def ringed(rows: TsneMap, layers: Layers, picked: Mask, palette: Palette) -> str:
    """Draw only the selected rows, each on a ring, as an overlay for `dots`."""
    own = [(colour, members & picked, 0.0) for colour, members in layers]
    return _svg(rows, [(palette.ink, picked, 2.0), *own])


def _svg(rows: TsneMap, layers: list[tuple[str, Mask, float]]) -> str:
    size, paths = float(np.clip(250 / np.sqrt(len(rows.sample)), 3, 7)), []
    for colour, members, extra_width in layers:
        places = (rows.places[rows.sample[members[rows.sample]]] * SIDE).round().astype(int)
        steps = "".join(f"M{x} {y}h.01" for x, y in places.tolist())
        stroke = f'stroke="{colour}" stroke-width="{size + extra_width:.1f}"'
        paths.append(f'<path {stroke} vector-effect="non-scaling-stroke" d="{steps}"/>')
    # The margin keeps the outermost dots whole. assets/brushes.js assumes the same margin.
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-20 -20 1040 1040" '
        'preserveAspectRatio="none" stroke-linecap="round">'
        f"{''.join(paths)}</svg>"
    )


def by_error(outcome: Outcome, search: Mask, palette: Palette) -> tuple[Layers, Legend]:
    """Colour by error, except the held-out rows, which must stay unseen to test a lasso."""
    if not outcome.signed:
        wrong = search & (outcome.error > 0)
        shown = {"right": (palette.ordinary, search & ~wrong), "wrong": (palette.rising[2], wrong)}
        return _with_legend("Prediction", shown, [(palette.faint, ~search)])
    errors = outcome.absolute_error[search]
    usual = float(np.quantile(errors, 0.95) or errors.max() or 1)
    limit, legend = diverging(f"error ({outcome.error_meaning})", usual, palette)
    shade = np.round((np.clip(outcome.error / limit, -1, 1) + 1) / 2 * (SHADES - 1))
    colours = theme.shades(palette.diverging, np.linspace(0, 1, SHADES))
    worst_last = np.argsort(np.abs(np.arange(SHADES) - SHADES // 2), kind="stable")
    layers = [(palette.faint, ~search), *((colours[s], search & (shade == s)) for s in worst_last)]
    return layers, legend


def by_class(
    outcome: Outcome, codes: Floats, search: Mask, palette: Palette
) -> tuple[Layers, Legend]:
    commonest = np.argsort(-np.bincount(codes.astype(int)), kind="stable")
    shown = np.sort(commonest[: len(theme.CATEGORICAL)])
    classes = {outcome.variable.show(code): search & (codes == code) for code in shown}
    return _coloured("Class", classes, search, palette)


def by_group(groups: Mapping[str, Mask], size: int, palette: Palette) -> tuple[Layers, Legend]:
    return _coloured("Group", groups, np.ones(size, bool), palette)


def _coloured(
    title: str, parts: Mapping[str, Mask], among: Mask, palette: Palette
) -> tuple[Layers, Legend]:
    shown = {name: (c, parts[name]) for name, c in zip(parts, theme.CATEGORICAL, strict=False)}
    others = among & ~union((rows for _, rows in shown.values()), len(among))
    if others.any():
        shown = {"others": (palette.ordinary, others)} | shown
    return _with_legend(title, shown, [(palette.faint, ~among)])


def _with_legend(
    title: str, shown: Mapping[str, tuple[str, Mask]], beneath: Layers
) -> tuple[Layers, Legend]:
    colours = tuple(colour for colour, _ in shown.values())
    return [*beneath, *shown.values()], Legend(title, colours, tuple(shown), is_gradient=False)
