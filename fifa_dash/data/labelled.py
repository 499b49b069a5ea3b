"""A table with true classes. It needs no predictions."""

from dataclasses import replace
from typing import Any

from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Tables, as_frame
from fifa_dash.data.loading import dataset_of, load_dataset
from fifa_dash.data.roles.naming import PREDICTION_WORDS, guess_truth
from fifa_dash.data.setup import Setup
from fifa_dash.io.column_names import find_column, name_words
from fifa_dash.io.grid import unique_names


def labelled_dataset(table: Tables, probabilities: Any = None, **keywords: Any) -> Dataset:
    """Load a table of true classes. If it has no predictions, a copy of the truth serves."""
    frame = as_frame(table, setup := Setup.of(**keywords))
    columns = [name for name in frame.table if name != setup.truth]
    if setup.prediction or any(name_words(name) & PREDICTION_WORDS for name in columns):
        return load_dataset(frame, probabilities=probabilities, **keywords)
    if probabilities is not None:
        raise InputError(
            "Probabilities need the predicted classes. Give prediction= (--prediction)."
        )
    truth = find_column(frame.table.columns, setup.truth or guess_truth(columns, ""), "truth")
    notes = [f"Took {truth!r} as the truth."] if setup.truth is None else []
    copy = unique_names([*frame.table, "prediction"])[-1]
    setup = replace(setup, truth=truth, prediction=copy, task="classification", probabilities=())
    with_copy = replace(frame, table=frame.table.assign(**{copy: frame.table[truth]}))
    dataset = dataset_of(with_copy, setup)
    return replace(dataset, frame=frame, notes=(*notes, *dataset.notes))


def has_model(dataset: Dataset) -> bool:
    return dataset.roles.prediction in dataset.frame.table
