"""The options of every command that analyses a file."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING, Any

from fifa_dash.cli.terminal import tell

if TYPE_CHECKING:
    from fifa_dash.analysis import Analysis

Options = dict[str, dict[str, Any]]
_ONE, _SEVERAL = {"metavar": "COLUMN"}, {"metavar": "COLUMN", "nargs": "+"}
COLUMNS: Options = {
    "truth": {**_ONE, "help": "the true values (default: guessed from the names)"},
    "prediction": {**_ONE, "help": "the model's predictions (default: guessed from the names)"},
    "inputs": {**_SEVERAL, "help": "what groups are formed from (default: all other columns)"},
    "context": {**_SEVERAL, "help": "compared and plotted, but forming no groups"},
    "probabilities": {**_SEVERAL, "help": "a classifier's probabilities"},
    "id": {**_ONE, "help": "rows with one id are held out together"},
    "time": {**_ONE, "help": "the order of the rows"},
}
METHOD: Options = {
    "task": {"choices": ["regression", "classification"], "help": "default: guessed"},
    "loss": {"choices": ["absolute", "squared", "percentage"], "help": "default: absolute"},
    "tolerance": {"type": float, "metavar": "X", "help": "count only errors beyond this"},
    "recipe": {"choices": ["guided", "paper"], "help": "default: guided"},
    "detail": {"choices": ["coarse", "medium", "fine"], "help": "default: medium"},
    "holdout": {"type": float, "metavar": "SHARE", "help": "rows kept to judge (default: 0.25)"},
    "random_state": {"type": int, "metavar": "N", "help": "the seed (default: 0)"},
}
READING: Options = {
    "sheet": {"help": "a workbook's sheet (default: the first that holds anything)"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "settles numbers such as 1,234"},
    "dayfirst": {"action": BooleanOptionalAction, "help": "settles dates such as 01/02/2024"},
}


def add_analysis_options(parser: ArgumentParser) -> None:
    for title, options in (("columns", COLUMNS), ("method", METHOD), ("reading", READING)):
        group = parser.add_argument_group(title)
        for name, settings in options.items():
            group.add_argument(f"--{name.replace('_', '-')}", **settings)


def given(options: Namespace, names: Options) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def analyze_file(options: Namespace) -> "Analysis":
    from fifa_dash import analyze, read_table

    table = read_table(options.file, **given(options, READING))
    analysis = analyze(table, progress=tell, **given(options, COLUMNS | METHOD))
    for note in (*analysis.notes, *analysis.questions):
        tell(note)
    return analysis
