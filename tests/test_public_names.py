"""The names that users rely on. Add to these lists; taking from them breaks users' programs."""

import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import fifa_dash as fifa
from fifa_dash.cli import main

ROOT = Path(__file__).parents[1]
DRIFT = "reference period timezone factor times measure reference_error"
SELECTION = "category event inputs components cut choose"
RESULT = "statement notes frames() plots() report(path)"

#: By owner: its attributes, and its functions with their parameters.
PYTHON = {
    "fifa_dash": f"""
        analyze(table truth prediction task inputs context ignore id time entity probabilities
            embeddings images model layers saliency loss tolerance leave_out gaps types names units
            join_on sheet decimal dayfirst like recipe detail lenses metric cover clusterer holdout
            random_state sample progress)
        load(path model) select_training_data(table {SELECTION}) find_patterns(table)
        suspect_labels(table) drift_table(reference later) activations(model images layers)
        read_table(path sheet decimal dayfirst) Cover(intervals overlap) InputError
        IndecisionClassifier(estimator catch_all percentile precision cv undecided)
        TransparentClassifier(granularity positive max_rows random_state)
        LabelChecker(granularity random_state) CorrectedRegressor(estimator layer settings)
        CorrectedClassifier(estimator layer settings)
        Analysis Group Correction Drift Updates TrainingData Detection Indecision Patterns Suspects
    """,
    "Analysis": f"""
        groups candidates episodes bias unanswered detectable questions settings statement notes
        roles task my_groups by_name selection graph held_out
        rebuild(recipe detail lenses) with_detail(detail) copy() summary(candidates)
        select(rows judge) where(conditions judge) named(given) rows(group) tsne(space)
        correction(layer accuracy progress) drift(new_table {DRIFT}) updates(model batches when)
        training_data() indecision(catch_all percentile precision groups)
        patterns(target positive granularity split) suspects(most granularity) totals()
        drift_totals(new_table) write_rows(folder table correction) keep(result)
        report(path groups) save(path) show(port browser)
    """,
    "graph": "nodes edges",
    "bias": "error interval outside_groups factor offset",
    "unanswered": "rows groups",
    "detectable": "rows loss",
    "Group": """
        rows size entities kind headline error loss rest_loss loss_share excess_loss rule rule_fit
        query sql children confusions verdict seed match outlook name note before
        contains(new_table embeddings images) compare(other) distribution(variable other)
        plot(variable other cumulative) error_plots() gallery(most) mean_images(other)
        neurons(layer other) neuron_saliency(layer other neurons most) class_saliency(classes most)
        own_saliency(most) sharpen() __or__ __and__ __sub__
    """,
    "rule_fit": "precision recall overlap",
    "verdict": "status reason rows loss rest_loss effect interval p_value",
    "before": "size loss rest_loss",
    "saliency": "name method rows maps mean blank caution plot()",
    "analysis.my_groups": """
        add(name group note) rename(name new_name) annotate(name note) delete(name)
        merge(name others) subtract(name other) sharpen(name) undo() summary()
    """,
    "Correction": """
        predict(new_table embeddings images probabilities) explain(new_table) statement
        scoring_rows gains() measures() confusion() plots() grid() on switch(name on) wrap(model)
        frames() report(path)
    """,
    "Drift": f"""
        {RESULT} status is_ringing reference_rows reference_error limit periods() rows_of(periods)
        alarms() variables(later) correlations(later) plot(variable later) groups() rise(later)
    """,
    "Updates": f"""
        {RESULT} scores(rows) periods() predictions() versions() weights(method batch)
        importance(method batch) model(method batch) save_model(path) predict(new_table) is_stand_in
    """,
    "TrainingData": f"""
        {RESULT} categories() distances() cut widest_cut chosen rows with_cut(cut choose)
        export(path) detect(lead false_alarms seeds split)
    """,
    "Detection": f"{RESULT} scores(rows) by_seed() f1_gain predictions(data) analysis(data)",
    "Indecision": f"""
        {RESULT} scores(rows) classes() curve() undecided predict(new_table) explain(new_table)
    """,
    "Patterns": f"""
        {RESULT} scores(rows) errors(rows) explain(row most) strongest(rows most) splits()
        contradictory
    """,
    "Suspects": f"{RESULT} rows table(rows) first(most) export(path rows)",
}
COLUMNS = {
    "compare": "variable label role statistic measure p_value p_adjusted direction gaps other_gaps",
    "neurons": "neuron statistic direction silent other_silent",
    "gains": """
        name kind on rows helped harmed loss_before loss_after gain low high counted can_be_on rule
        reason
    """,
    "explain": "prediction corrected group bias_change group_change",
}
#: Columns of results that take too long to compute here.
#: The fields of an `InputError`, which tests/dashboard/test_remedies.py checks.
ERROR_FIELDS = "option column"
OTHER_COLUMNS = "row x y in_sample changed state updates cluster cause behind"
#: Words in code spans that are not ours to keep.
NOT_NAMES = """
    a b fifa help attrs iloc None False ValueError DataFrame WHERE ANSI_QUOTES NO_BACKSLASH_ESCAPES
    csv html joblib parquet xlsx
"""

COMMANDS = {
    "serve": "--port --host --prefix --no-browser",
    "find": "--json --correction -o --rows",
    "report": "-o --group --with",
    "correct": "-o --json --layer --on --off --embeddings --images --sheet --decimal --dayfirst",
    "drift": "--json --reference --period --fail-on-drift -o",
    "update": "--json --unpickle --predict -o",
    "training-data": "--json --category --event --rows -o",
    "indecision": "--json --catch-all --percentile --precision --groups -o",
    "patterns": "--json --positive --errors --group --split --row -o",
    "labels": "--json --most -o",
}


def names_in(text):
    """Return each name with its parameters, from such as `rows plot(variable, other=None)`."""
    names = {}
    for name, parameters in re.findall(r"(\w+)(?:\(([^)]*)\))?", text):
        without_defaults = re.sub(r"=[^,]*", "", parameters)
        names.setdefault(name, set()).update(re.findall(r"\w+", without_defaults))
    return names


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


@pytest.fixture(scope="module")
def owners(analysis):
    """An object of each owner, or its class where making one would take long."""
    regression = fifa.load(ROOT / "tests/storage/regression-v4.fifa")
    images = fifa.load(ROOT / "tests/storage/images-v4.fifa")
    group = analysis.groups[0]

    def optional(name):
        return get_args(get_type_hints(getattr(fifa.Analysis, name).func)["return"])[0]

    return {name: getattr(fifa, name) for name in PYTHON if name[0].isupper()} | {
        "fifa_dash": fifa,
        "Analysis": analysis,
        "graph": analysis.graph,
        "bias": optional("bias"),
        "unanswered": optional("unanswered"),
        "detectable": analysis.detectable,
        "Group": group,
        "rule_fit": group.rule_fit,
        "verdict": group.verdict,
        "before": regression.my_groups["Carried"].before,
        "saliency": images.groups[0].own_saliency(most=1)[0],
        "analysis.my_groups": analysis.my_groups,
        "Correction": regression.correction(),
        "images": images,
    }


@pytest.mark.parametrize("owner", PYTHON)
def test_every_released_name_and_parameter_exists(owners, owner):
    given = owners[owner]
    attributes = {*dir(given), *getattr(given, "__dataclass_fields__", ())}
    for name, parameters in names_in(PYTHON[owner]).items():
        assert name in attributes
        # Its signature has only **settings. The next test calls it.
        if parameters and name != "rebuild":
            assert parameters <= set(inspect.signature(getattr(given, name)).parameters), name


def test_the_keywords_that_no_signature_shows_are_taken(owners):
    small = owners["images"]
    assert small.rebuild(recipe="paper", detail="coarse", lenses=["error"]).detail == "coarse"


def test_the_released_columns_exist(owners, table):
    correction = owners["Correction"]
    frames = {
        "compare": owners["Group"].compare(),
        "neurons": owners["images"].groups[0].neurons(),
        "gains": correction.gains(),
        "explain": correction.explain(table[:5]),
    }
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(frames[name]), name


def test_whatever_the_python_page_names_is_listed():
    page = re.sub(r"```.*?```", "", (ROOT / "docs/python.md").read_text(), flags=re.DOTALL)
    others = [ERROR_FIELDS, OTHER_COLUMNS, NOT_NAMES]
    everything = " ".join([*PYTHON, *PYTHON.values(), *COLUMNS.values(), *others])
    for span in re.findall(r"`([^`]+)`", page):
        words = set(re.findall(r"[A-Za-z_]\w*", re.sub(r'".*?("|$)', "", span)))
        assert words <= set(re.findall(r"\w+", everything)), span

    # The first cell of a table's line must be listed under the owner that its heading names.
    owner = None
    for line in page.splitlines():
        if heading := re.match(r"## `(.+)`|\| \[`(\w+)`", line):
            owner = heading[1] or heading[2]
        elif line.startswith("| Column of"):
            owner = None
        elif owner and line.startswith("| `") and not line.startswith("| `a "):
            listed, first_cell = names_in(PYTHON[owner]), re.sub(r"\.\w+", "", line.split("|")[1])
            for name, parameters in names_in(first_cell).items():
                assert name in listed and parameters <= listed[name], f"{owner}.{name}"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_released_command_and_flag_exists(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    assert flags_in(COMMANDS[command]) <= flags_in(usage)


def test_whatever_the_command_page_names_is_listed():
    page = (ROOT / "docs/cli.md").read_text()
    for command, line in re.findall(r"^fifa-dash (\S+)(.*)", page, re.MULTILINE):
        assert flags_in(line) <= flags_in(COMMANDS[command]), command
    for cell in re.findall(r"^\| (`.*?) \|", page, re.MULTILINE):
        assert set(re.findall(r"`(.+?)`", cell)) <= set(COMMANDS)
    assert flags_in(page) <= flags_in(" ".join([*COMMANDS.values(), "--help"]))
