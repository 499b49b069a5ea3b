import numpy as np
import pytest

import fifa_dash as fifa
from fifa_dash.figures import colouring, theme


def test_the_users_text_stays_text_in_a_figure(table):
    marked = table.assign(**{"<b>lot": np.where(table["a"] > 0, "<a href='x'>", "plain")})
    group = fifa.analyze(marked.rename(columns={"b": "<i>b"})).select(table["a"] > 0)
    for name in ("<b>lot", "<i>b"):
        text = str(group.plot(name).to_dict())
        assert "&lt;" in text and not any(tag in text for tag in ("<a", "<b", "<i"))


def test_bars_are_shares_of_each_side_with_one_for_gaps(table, analysis):
    rows = table["a"] > 1
    bars = [bar for bar in analysis.select(rows).plot("d").data if "Selection" in bar.name]
    assert bars[1].y[0] == pytest.approx(table["d"][rows].isna().mean())
    assert sum(bars[0].y) + bars[1].y[0] == pytest.approx(1)


def test_too_high_is_warm_too_low_is_cool_and_right_is_grey():
    assert theme.shades(theme.DIVERGING, np.array([-1, 0.5, 2, np.nan])) == [
        "#17488f",
        theme.ORDINARY,
        "#a3231b",
        theme.NO_VALUE,
    ]


def test_a_node_takes_the_commonest_category_of_its_search_rows(table, analysis):
    shown = colouring.by_column(analysis.graph, *analysis.dataset.every_column()["grade"])
    for node, value in zip(analysis.graph.nodes, shown.values, strict=True):
        grades = table["grade"][np.setdiff1d(node, analysis.held_out)]
        assert value.split()[0] in grades.mode().tolist()
