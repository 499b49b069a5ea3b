import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.data.loading import load_dataset
from tests import tables


def visits(people=100, each=30, seed=0):
    """Each patient has an age, a BMI and an error of their own, which no input foretells."""
    rng = np.random.default_rng([seed, people])
    who = rng.permutation(np.repeat(np.arange(people), each))
    own = {"age": rng.integers(20, 90, people), "bmi": rng.normal(26, 4, people).round(1)}
    table = pd.DataFrame({name: values[who] for name, values in own.items()})
    table[["a", "b"]] = rng.normal(size=(len(who), 2)).round(2)
    return table, who, rng.normal(0, 1.5, people)[who], rng.normal(size=len(who))


@pytest.mark.parametrize("name", ["patient_id", "Patient", "PatientID", "batch_no", "who", "nr"])
def test_the_entity_is_found_by_its_name_or_its_repeats_beside_a_row_id(name):
    table, who, own, noise = visits(60, 50)
    labels = np.char.add("P", who.astype(str)) if name == "who" else who
    table = table.assign(visit_id=np.arange(3_000), **{name: labels})
    roles = load_dataset(tables.with_error(table, own + noise)).roles
    assert (roles.id, roles.entity) == ("visit_id", name)


@pytest.mark.parametrize(
    "columns",
    [
        lambda t, hour: {"batch_size": hour * 10},
        lambda t, hour: {"hour": hour, "sine": np.sin(hour / 3.82), "shift": hour // 8},
        lambda t, hour: {"celsius": t["a"].round(1), "kelvin": (t["a"] + t["b"] / 20).round(1)},
        lambda t, hour: {"grade": hour % 12, "name": np.array(list("qwertyuiopas"))[hour % 12]},
    ],
)
def test_inputs_that_follow_one_another_are_no_entities(columns):
    table, hour = tables.inputs()[["a", "b"]], np.random.default_rng(0).integers(24, size=3_000)
    error = tables.noise(3_000) + 3 * (hour == 7) + 3 * (table["a"] > 1)
    assert (
        load_dataset(tables.with_error(table.assign(**columns(table, hour)), error)).entities == ()
    )


def test_a_given_entity_is_held_out_whole_and_is_no_input():
    table, who, own, noise = visits()
    analysis = fifa.analyze(tables.with_error(table.assign(ref=who), own + noise), entity="ref")
    assert "ref" not in analysis.roles.inputs
    assert (np.bincount(who[analysis.held_out]) % 30 == 0).all()
    assert analysis.settings["entity"] == "ref"


@pytest.mark.parametrize(("people", "each"), [(12, 200), (100, 30), (1_000, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_without_names_the_error_is_said_to_differ_by_entity_and_gets_no_rule(people, each, seed):
    table, _, own, noise = visits(people, each, seed)
    analysis = fifa.analyze(tables.with_error(table, own + noise))
    assert analysis.groups == [] and "The error differs by entity" in analysis.statement


@pytest.mark.parametrize("people", [15, 100])
@pytest.mark.parametrize("seed", range(3))
def test_with_names_every_rule_names_them_and_new_patients_are_left_alone(people, seed):
    table, who, own, noise = visits(people, 3_000 // people, seed)
    table = tables.with_error(table.assign(patient_id=who), own + noise)
    analysis = fifa.analyze(table)
    assert analysis.groups and all(g.rule.startswith("patient_id is") for g in analysis.groups)
    correction = analysis.correction()
    new = table.assign(patient_id=who + 1_000)
    assert (correction.explain(new)["group_change"] == 0).all()
    if people == 100:
        assert correction.on == [] and "gain of" not in correction.statement
        assert (correction.predict(table.drop(columns="patient_id")) == table["prediction"]).all()


def test_one_bad_machine_is_named_as_that_machine_and_not_by_its_age():
    table, who, _, noise = visits(12, 250)
    oldest = who == who[table["age"].argmax()]
    table = table.assign(machine=np.char.add("M", who.astype(str)))
    (group,) = fifa.analyze(tables.with_error(table, noise + 2 * oldest)).groups
    assert (group.rule, group.entities) == (f"machine is 'M{who[oldest][0]}'", 1)
    assert group.extent == "250 rows from 1 value of 'machine'"


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_hundred_bad_products_of_a_thousand_are_one_group_that_lasts(is_sorted, tmp_path):
    def week(seed):
        table, who, _, noise = visits(1_000, 6, seed)
        table = tables.with_error(table.assign(sku=who), noise + 4 * (who % 10 == 3))
        return table.sort_values("sku", kind="stable") if is_sorted else table

    analysis = fifa.analyze(table := week(0))
    (group,) = analysis.groups
    assert (
        tables.overlap(group.rows, table["sku"] % 10 == 3) > 0.97
        and group.entities == group.size / 6
    )
    assert group.rule.startswith(f"sku is among {group.entities} ")
    assert len(table.query(group.query)) == group.size
    analysis.my_groups.add("Bad", group)
    analysis.save(tmp_path / "run.fifa")
    assert fifa.load(tmp_path / "run.fifa").summary().equals(analysis.summary())
    later = fifa.analyze(week(1), like=tmp_path / "run.fifa").my_groups["Bad"]
    assert (later.size, later.verdict.status) == (group.size, "confirmed")


@pytest.mark.parametrize(("fault", "rule"), [("a > 1", "a > 1"), ("age > 72", "age > 72")])
def test_a_real_fault_is_still_found_among_entities(fault, rule):
    table, _, own, noise = visits(300, 10)
    group = fifa.analyze(
        tables.with_error(table, own / 1.5 + noise + 4 * table.eval(fault))
    ).groups[0]
    assert group.rule == rule
    assert group.entities == len(table.query(fault)[["age", "bmi"]].drop_duplicates())


def test_a_fault_of_a_few_stores_under_one_condition_is_not_laid_on_all():
    table, who, _, noise = visits(50, 100)
    fault = (who < 3) & (table["a"] > 0)
    (group,) = fifa.analyze(tables.with_error(table.assign(store=who), noise + 4 * fault)).groups
    assert group.rule == "store is '0', '1' or '2' and a > 0"


@pytest.mark.parametrize("seed", range(3))
def test_one_attribute_alone_shows_the_entities_if_its_values_are_irregular(seed):
    table, who, own, noise = visits(25, 120, seed)
    population = np.random.default_rng(seed).lognormal(11, 1, 25).round()[who]
    analysis = fifa.analyze(
        tables.with_error(table[["a", "b"]].assign(pop=population), own + noise)
    )
    assert analysis.groups == [] and "these 25 entities" in analysis.statement


@pytest.mark.parametrize("seed", range(3))
def test_autocorrelated_errors_make_no_batch_bad(seed):
    table = tables.inputs(seed=seed).assign(batch=np.arange(3_000) // 30)
    assert fifa.analyze(tables.with_error(table, tables.noise(3_000, seed, 0.95))).groups == []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "columns",
    [
        lambda t, who, rng: {"MRN": rng.integers(1e6, 9e6, 40)[who]},
        lambda t, who, rng: {"Charge": 24_000 + who},
        lambda t, who, rng: {"bmi": t["bmi"], "age": t["age"] + rng.integers(2, size=len(t))},
        lambda t, who, rng: {**t, "patient": np.where(rng.random(len(t)) < 0.3, np.nan, who)},
    ],
)
def test_entities_behind_an_unknown_number_or_a_patchy_column_get_no_range(columns, seed):
    table, who, own, noise = visits(40, 40, seed)
    table = table[["a", "b"]].assign(**columns(table, who, np.random.default_rng(seed)))
    groups = fifa.analyze(tables.with_error(table, own + noise)).groups
    assert all(group.rule.startswith(("Charge is", "patient is")) for group in groups)


def test_a_fault_at_two_set_points_is_found_though_a_speed_goes_with_each():
    table, who, _, noise = visits(10, 150)
    table = table[["a", "b"]].assign(setpoint=100 + 10 * who, speed=table["bmi"])
    (group,) = fifa.analyze(tables.with_error(table, noise + 3 * (who >= 8))).groups
    assert group.rule == "setpoint is 180 or 190"
