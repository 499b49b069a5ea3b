"""The options that commands share, and the reading of the files that they name."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from fifa_dash._utils.errors import InputError
from fifa_dash.cli.output import log

if TYPE_CHECKING:
    from fifa_dash.analysis.analysis import Analysis
    from fifa_dash.io.files import RawTable

T = TypeVar("T")
#: Keywords for `add_argument`, by the library's name for the option.
Options = dict[str, dict[str, Any]]
_ONE, _SEVERAL = {"metavar": "COLUMN"}, {"metavar": "COLUMN", "nargs": "+"}
COLUMNS: Options = {
    "truth": {**_ONE, "help": "the true values (default: guessed from the names)"},
    "prediction": {**_ONE, "help": "the model's predictions (default: guessed from the names)"},
    "inputs": {**_SEVERAL, "help": "what groups are formed from (default: all other columns)"},
    "context": {**_SEVERAL, "help": "compared and plotted, but forming no groups"},
    "ignore": {**_SEVERAL, "help": "given no role"},
    "probabilities": {**_SEVERAL, "help": "a classifier's probabilities"},
    "id": {**_ONE, "help": "what names a row"},
    "entity": {**_ONE, "help": "the patient, machine or batch, whose rows are not independent"},
    "time": {**_ONE, "help": "the order of the rows"},
}
CONDITION = {"metavar": "WORD", "nargs": "+", "action": "append"}
_PAIRS = {"nargs": "+", "action": "extend"}
PREPARING: Options = {
    "like": {"metavar": "FILE.fifa", "help": "take the settings and named groups of this analysis"},
    "leave_out": {
        **CONDITION,
        "help": "a column, a test and values, such as: grade is A4, or: time between 2025-03-01 "
        "2025-03-04; may be repeated",
    },
    "gaps": {**_PAIRS, "metavar": "[COLUMN=]VALUE", "help": "placeholders, such as -200"},
    "types": {**_PAIRS, "metavar": "COLUMN=TYPE", "help": "number, category or date"},
    "names": {**_PAIRS, "metavar": "COLUMN=NAME", "help": "readable names for tags"},
    "units": {**_PAIRS, "metavar": "COLUMN=UNIT"},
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
    "join_on": {
        **_SEVERAL,
        "help": "one for all files, or one each (default: the id that all have)",
    },
    "sheet": {"action": "append", "help": "a workbook's sheet; repeat it to give one per file"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "settles numbers such as 1,234"},
    "dayfirst": {"action": BooleanOptionalAction, "help": "settles dates such as 01/02/2024"},
}
IMAGES: Options = {
    "images": {**_SEVERAL, "help": "of file names or of pixels; or FILE.npy"},
    "embeddings": {"metavar": "FILE", "help": ".npy, or .npz with an array per layer"},
    "model": {"metavar": "FILE.onnx", "help": "gives saliency, and activations as embeddings"},
    "layers": {"metavar": "NAME", "nargs": "+", "help": "default: the model's last hidden one"},
    "saliency": {"metavar": "FILE", "help": "maps of your own, as .npy or .npz"},
}
PARTITIONS: Options = {
    "sample": {"type": int, "metavar": "N", "help": "rows to analyse (default: a million)"},
}
SECTIONS = {
    "columns": COLUMNS,
    "images": IMAGES,
    "preparing": PREPARING,
    "method": METHOD,
    "reading": READING,
    "a folder of Parquet files": PARTITIONS,
}
FILES = "a table, several to be joined, a folder of Parquet files, or a saved analysis"
LABELLED = "a table, with or without predictions, or a saved analysis"
GRANULARITY: Options = {
    "granularity": {
        "metavar": "N",
        "help": "bins per numeric column, or 'values' (default: 5, or up to 12 values as they are)",
    }
}


def add_files(parser: ArgumentParser, inputs: str, outputs: str, nargs: int | str = "+") -> None:
    """Add FILE, -o and --json, with the help texts `inputs` and `outputs`."""
    parser.add_argument("files", metavar="FILE", nargs=nargs, help=inputs)
    help = f"{outputs}; may be repeated"
    parser.add_argument("-o", "--output", action="append", default=[], help=help)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_labelled_options(parser: ArgumentParser) -> None:
    """Add the options for a table that need not have predictions."""
    add_section(parser, "columns", COLUMNS)
    add_table_options(parser)


def add_table_options(parser: ArgumentParser) -> None:
    add_section(parser, "preparing", {n: each for n, each in PREPARING.items() if n != "like"})
    add_section(parser, "reading", READING)


def add_analysis_options(parser: ArgumentParser) -> None:
    for title, options in SECTIONS.items():
        group = add_section(parser, title, options)
    group.add_argument("--scheduler", metavar="ADDRESS", help="Dask's (default: this process)")


def add_section(parser: ArgumentParser, title: str, options: Options) -> Any:
    group = parser.add_argument_group(title)
    for name, settings in options.items():
        group.add_argument(_flag(name), **settings)
    return group


@dataclass(frozen=True)
class NewTableOptions:
    """How to read NEW_FILE."""

    embeddings: str | None = None
    images: list[str] | None = None
    sheet: list[str] | None = None
    decimal: str | None = None
    dayfirst: bool | None = None

    @property
    def attachments(self) -> dict[str, Any]:
        return {"embeddings": self.embeddings, "images": self.images}

    def read(self, file: str | None) -> "RawTable | None":
        from fifa_dash.io.files import read_raw_table

        if file is None:
            return None
        raw = read_raw_table(file, *(self.sheet or ())[:1])
        return replace(raw, decimal=self.decimal, dayfirst=self.dayfirst)


def pop_new_table_options(args: Namespace) -> NewTableOptions:
    """Take out the options for NEW_FILE. They apply to it only if FILE is a saved analysis."""
    names = vars(NewTableOptions()) if has_saved(args.files[:1]) else ()
    return NewTableOptions(**{name: vars(args).pop(name) for name in names})


def refuse_options(args: Namespace, reason: str) -> None:
    if stray := _shared_keywords(args):
        raise InputError(f"{_flag(next(iter(stray)))} {reason}")


def has_saved(files: Iterable[str]) -> bool:
    return any(Path(file).suffix.lower() == ".fifa" for file in files)


def analyze_files(args: Namespace) -> "Analysis":
    """Load the saved analysis, or analyse the tables."""
    from fifa_dash import analyze, load

    files = args.files
    if has_saved(files):
        if len(files) > 1:
            raise InputError("To apply a saved analysis to a table, give it with --like.")
        model = vars(args).pop("model", None)
        refuse_options(args, "needs a table. A saved analysis has its own settings.")
        return load(files[0], model=model)
    analysis = _call_on_tables(analyze, args, {"progress": log})
    for note in (*analysis.notes, *analysis.questions):
        log(note)
    return analysis


def compute(
    args: Namespace, method: Callable[..., T], function: Callable[..., T], settings: dict[str, Any]
) -> T:
    """Call a feature's `method` on a saved analysis, or its `function` on tables."""
    if has_saved(args.files):
        return method(analyze_files(args), **settings)
    return _call_on_tables(function, args, settings)


def _call_on_tables(function: Callable[..., T], args: Namespace, settings: dict[str, Any]) -> T:
    files = args.files
    return function(files if len(files) > 1 else files[0], **settings, **_shared_keywords(args))


def given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return the values of those options among `names` that the user gave."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _shared_keywords(args: Namespace) -> dict[str, Any]:
    """Return the shared options that the user gave, as keywords for `analyze`."""
    keywords = given(args, (name for section in SECTIONS.values() for name in section))
    for name in keywords.keys() & {"types", "names", "units"}:
        if lone := [pair for pair in keywords[name] if "=" not in pair]:
            raise InputError(f"{_flag(name)} takes {PREPARING[name]['metavar']}; got {lone[0]!r}.")
        keywords[name] = dict(pair.split("=", 1) for pair in keywords[name])
    if "gaps" in keywords:
        pairs = [each.rpartition("=")[::2] for each in keywords["gaps"]]
        keywords["gaps"] = {name or "*": [v for n, v in pairs if n == name] for name, _ in pairs}
    return keywords


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
