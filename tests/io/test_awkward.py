"""Tables that have broken tools like this one."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fifa_dash as fifa
from tests import tables

SIZE = 800


@pytest.fixture(scope="module")
def clean():
    return tables.faulty(SIZE)[0].round(3)


@pytest.fixture(scope="module")
def plain(clean):
    return fifa.analyze(clean)


def analysed(table, **settings):
    """With all that the first screen and an export need. The table must come back unchanged."""
    before = table.copy(deep=True) if isinstance(table, pd.DataFrame) else None
    analysis = fifa.analyze(table, **settings)
    assert np.isfinite(analysis.layout.centres).all() and "nan" not in analysis.statement
    picked = analysis.select(range(0, len(table), 2))
    assert picked.compare()["statistic"].between(0, 1).all() and picked.error_plots()
    assert all(picked.plot(name) for name in analysis.roles.inputs[:12]) and len(analysis.rows())
    if before is not None:
        pd.testing.assert_frame_equal(table, before)
        assert table.attrs == before.attrs
    return analysis


SAME = {
    "shuffled index": lambda t: t.set_axis(np.random.default_rng(0).permutation(SIZE)),
    "repeated index": lambda t: t.set_axis(t.index % 7),
    "text index": lambda t: t.set_axis("heat " + t.index.astype(str)),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda t: t.astype({"grade": "category", "night": "category"}),
    "unused categories": lambda t: t.assign(
        grade=pd.Categorical(t["grade"], ["Z", "B2", "B1", "A2", "A1"])
    ),
    "objects": lambda t: t.astype(object),
    "numbers as text": lambda t: t.astype({"a": "str", "truth": "str"}),
    "polars": pl.from_pandas,
    "constant": lambda t: t.assign(line=3.0, site="north"),
    "infinities for gaps": lambda t: t.assign(d=t["d"].fillna(pd.Series([np.inf, -np.inf] * 400))),
    "free text": lambda t: t.assign(remark=[f"checked at {n} by shift {n % 5}" for n in t.index]),
    "spaces and case": lambda t: t.rename(
        columns={"truth": " Truth ", "prediction": "PREDICTION"}
    ).assign(grade=t["grade"].where(t.index % 3 > 0, t["grade"].str.lower() + " ")),
}


@pytest.mark.parametrize("change", SAME)
def test_it_gives_the_groups_of_the_clean_table(clean, plain, change):
    table = SAME[change](clean)
    analysis = analysed(table)
    assert [g.rows.tolist() for g in analysis.groups] == [g.rows.tolist() for g in plain.groups]
    assert (
        np.flatnonzero(analysis.groups[0].contains(table)).tolist() == plain.groups[0].rows.tolist()
    )
    assert analysis.correction().predict(table) == pytest.approx(plain.correction().predict(clean))


def with_wild_reading(table):
    return table.assign(
        a=table["a"].mask(table.index == 5, 65_535),
        b=table["b"].mask(table.index % 50 == 0, 65_535),
    )


FOUND = {
    "two columns of one name": lambda t: t.rename(columns={"b": "a"}),
    "no interquartile range": lambda t: t.assign(c=t["c"].where(t.index % 20 == 0, 0)),
    "a sensor's 65535": with_wild_reading,
    "one enormous residual": lambda t: t.assign(truth=t["truth"].mask(t.index == 5, -1e9)),
    "a whole-numbered target": lambda t: t.round({"truth": 0, "prediction": 0}).astype(
        {"truth": int, "prediction": int}
    ),
}


@pytest.mark.parametrize("recipe", ["guided", "paper"])
@pytest.mark.parametrize("change", FOUND)
def test_the_fault_is_still_found(clean, change, recipe):
    analysis = analysed(FOUND[change](clean), recipe=recipe)
    found = np.concatenate([[], *(group.rows for group in analysis.groups)])
    assert analysis.task == "regression" and len(analysis.graph.nodes) > 15
    assert tables.overlap(found, (clean["a"] > 1.2).to_numpy()) > (
        0.9 if recipe == "guided" else 0.5
    )


def test_a_category_of_5000_values_neither_hides_the_fault_nor_names_it():
    table, fault = tables.faulty(12_000)
    analysis = analysed(
        table.assign(lot=[f"L{n}" for n in np.random.default_rng(0).permutation(12_000) % 5_000])
    )
    (group,) = analysis.groups
    assert analysis.roles.entity == "lot" and "lot" not in group.rule
    assert tables.overlap(group.rows, fault) > 0.97 and group.compare()["variable"][0] == "a"


def test_categories_coded_as_integers_are_found_out_of_their_order():
    table = tables.inputs(2_000).assign(furnace=np.random.default_rng(1).integers(1, 9, 2_000))
    fault = table["furnace"].isin([2, 7]).to_numpy()
    analysis = analysed(tables.with_error(table, tables.noise(2_000) + 5 * fault))
    assert tables.overlap(np.concatenate([group.rows for group in analysis.groups]), fault) == 1


def test_more_columns_than_rows_give_the_fault_and_no_other_group():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 500))).rename(
        columns={0: "a", 1: "b"}
    )
    fault = (table["a"] > 0.5).to_numpy()
    (group,) = analysed(tables.with_error(table, tables.noise(300) + 8 * fault)).groups
    assert tables.overlap(group.rows, fault) > 0.95


@pytest.mark.parametrize(
    "spell", [float, bool, str, lambda n: f"{n}.0", lambda n: str(bool(n)).upper()]
)
def test_a_one_is_a_one_however_it_is_spelt(spell):
    table = tables.with_mistakes(tables.inputs(200), 0.2, (0, 1))
    analysis = fifa.analyze(table.assign(prediction=table["prediction"].map(spell)))
    assert (
        analysis.rows()["error"].astype(bool).tolist()
        == (table["truth"] != table["prediction"]).tolist()
    )


def test_probabilities_in_place_of_labels_are_cut_at_a_half():
    table = tables.with_mistakes(tables.inputs(300), 0.1, (0, 1))
    chance = 0.2 + 0.6 * table["prediction"] + tables.noise(300).clip(-2, 2) / 10
    analysis = analysed(table.assign(prediction=chance))
    assert analysis.select(range(300)).loss == ((chance >= 0.5) != table["truth"]).mean()


def test_a_class_that_is_never_predicted_is_found_where_it_lies():
    table = tables.with_mistakes(tables.inputs(SIZE), 0.01)
    fault = (table["a"] > 1).to_numpy()
    (group,) = analysed(table.assign(truth=table["truth"].mask(fault, "maybe"))).groups
    assert tables.overlap(group.rows, fault) > 0.95 and group.confusions["truth"][0] == "maybe"


@pytest.mark.parametrize(
    ("table", "statement"),
    [
        (tables.faulty(30)[0], "not an all-clear"),
        (tables.with_mistakes(tables.inputs(200), 1), "Every prediction is wrong"),
        (tables.with_mistakes(tables.inputs(200), 0), "makes no errors"),
        (tables.with_error(tables.inputs(200), 0), "makes no errors"),
        (tables.with_error(tables.inputs(200), 3), "3 too high"),
    ],
    ids=["30 rows", "all wrong", "all right", "no error", "one error"],
)
def test_the_extremes_are_stated_and_reported(table, statement, tmp_path):
    analysis = analysed(table)
    assert statement in analysis.statement and not analysis.groups
    analysis.report(tmp_path / "run.html")
    assert statement in (tmp_path / "run.html").read_text("utf-8")


def test_dates_as_text_are_never_read_in_a_guessed_order(clean):
    times = pd.date_range("2025-03-10", periods=SIZE, freq="h")
    table = clean.assign(time=times.strftime("%d/%m/%Y %H:%M"))
    assert fifa.analyze(table).drift().periods()["period"][0] == "2025-03-10"
    with pytest.raises(fifa.InputError, match=r"'time'.*dayfirst="):
        fifa.analyze(table[:60])
    assert fifa.analyze(table[:60], dayfirst=True).dataset.time[1][0] == times[0].timestamp()


def test_a_date_that_stands_for_never_is_a_date_like_any_other(clean):
    ends = np.where(np.arange(len(clean)) % 50, "2025-01-01", "9999-12-31").astype("datetime64[us]")
    analysis = fifa.analyze(clean.assign(valid_to=ends))
    assert analysis.where(("valid_to", ">", "2100-01-01")).size == len(clean[::50])


@pytest.mark.parametrize("unit", [1e-200, 1e140])
def test_the_findings_and_their_intervals_do_not_depend_on_the_unit(unit):
    table = tables.faulty(800)[0]
    scaled = table.assign(**{name: table[name] * unit for name in ("a", "truth", "prediction")})
    plain, other = fifa.analyze(table), fifa.analyze(scaled)
    assert other.groups[0].rows.tolist() == plain.groups[0].rows.tolist()
    assert np.divide(other.groups[0].verdict.interval, unit) == pytest.approx(
        plain.groups[0].verdict.interval
    )
    gains = [
        each.correction().gains().set_index("name").loc["Overall", "low"] for each in (plain, other)
    ]
    assert gains[1] / unit == pytest.approx(gains[0], rel=0.01)


def test_errors_that_are_all_but_zero_beside_real_ones_hide_no_group():
    table, fault = tables.faulty(800)
    table.loc[~fault, ["truth", "prediction"]] = [0, 1e-200]
    assert tables.overlap(fifa.analyze(table).groups[0].rows, fault) == 1
