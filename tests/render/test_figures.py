import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import confusion_matrix

import fifa_dash as fifa
from fifa_dash.render import theme
from fifa_dash.render.figures import colouring, dots
from tests import tables


def test_the_users_text_stays_text_in_a_figure(table):
    marked = table.assign(**{"<b>lot": np.where(table["a"] > 0, "<a href='x'>", "plain")})
    group = fifa.analyze(marked.rename(columns={"b": "<i>b"})).select(table["a"] > 0)
    for name in ("<b>lot", "<i>b"):
        text = str(group.plot(name).update_layout(meta="").to_dict())
        assert "&lt;" in text and not any(tag in text for tag in ("<a", "<b", "<i"))


def test_bars_are_shares_of_each_side_with_one_for_gaps(table, analysis):
    rows = table["a"] > 1
    bars = [bar for bar in analysis.select(rows).plot("d").data if "Selection" in bar.name]
    assert bars[1].y[0] == pytest.approx(table["d"][rows].isna().mean())
    assert sum(bars[0].y) + bars[1].y[0] == pytest.approx(1)


def test_too_high_is_warm_too_low_is_cool_and_right_is_grey():
    assert theme.shades(theme.LIGHT.diverging, np.array([-1, 0.5, 2, np.nan])) == [
        "#17488f",
        theme.LIGHT.ordinary,
        "#a3231b",
        theme.NO_VALUE,
    ]


def test_a_node_takes_the_commonest_category_of_its_search_rows(table, analysis):
    shown = colouring.by_column(
        analysis.graph, *analysis.dataset.every_column["grade"], theme.LIGHT
    )
    for node, value in zip(analysis.graph.nodes, shown.values, strict=True):
        grades = table["grade"][np.setdiff1d(node, analysis.held_out)]
        assert value.split()[0] in grades.mode().tolist()


@pytest.mark.parametrize("variable", ["a", "b", "d"])
def test_the_marked_gap_between_the_curves_is_the_ks_statistic(table, analysis, variable):
    rows = table["a"] + table["b"] > 1
    wanted = ks_2samp(table[variable][rows].dropna(), table[variable][~rows].dropna())
    gap = analysis.select(rows).plot(variable, cumulative=True).data[-1]
    assert abs(gap.y[0] - gap.y[-1]) == pytest.approx(wanted.statistic)
    assert gap.x[0] == wanted.statistic_location


def test_a_classifiers_plots_count_its_confusions_and_span_its_probabilities():
    table = tables.with_mistakes(tables.inputs(600), 0.2, ("x", "y", "z"))
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 600)
    table[["p_x", "p_y", "p_z"]], rows = probabilities, table["a"] > 0
    plots = fifa.analyze(table).select(rows).error_plots()
    counts = [[int(cell or 0) for cell in line] for line in plots["confusion"].data[0].text]
    assert counts == confusion_matrix(table["truth"][rows], table["prediction"][rows]).tolist()
    medians = plots["probabilities"].data[0].median
    assert medians == pytest.approx(np.median(probabilities[rows], axis=0), abs=1e-3)


def test_error_over_time_shows_a_step_and_the_scatter_keeps_an_outlier(table):
    error = np.where(table.index < 1_500, 0.0, 4.0) + 50 * (table.index == 7)
    timed = tables.with_error(table, error).assign(time=np.arange(3_000))
    plots = fifa.analyze(timed).select(table["night"]).error_plots()
    for line in plots["time"].data:
        assert line.y[1:] == pytest.approx([4 * (time >= 1_500) for time in line.x[1:]])
    assert timed["truth"][7] in [x for dots in plots["parity"].data for x in dots.x]


def test_the_map_gives_no_held_out_error_away(analysis):
    outcome, search = analysis.dataset.outcome, analysis.split.search
    (faint, *coloured), _ = dots.by_error(outcome, search, theme.LIGHT)
    assert (faint[1] == ~search).all()
    assert (np.sum([rows for _, rows in coloured], axis=0) == search).all()
