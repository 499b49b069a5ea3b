"""The entry points: `analyze`, `load`, and the methods for a table without predictions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import PathLike
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Tables, as_frame
from fifa_dash.data.loading import labelled_dataset, load_dataset
from fifa_dash.data.networks.models import as_network
from fifa_dash.data.setup import Setup
from fifa_dash.features.labels.result import Suspects
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.patterns.validation import HELD_OUT
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.groups.discovery import READING, Method
from fifa_dash.io.array_files import Arrays
from fifa_dash.io.column_names import Name, Names
from fifa_dash.mapper.clustering import Clusterer
from fifa_dash.mapper.lenses import LensChoice
from fifa_dash.partitions.table import Partitions, is_partitioned
from fifa_dash.partitions.totals import SampledTable


def analyze(
    table: Tables,
    *,
    truth: Name = None,
    prediction: Name = None,
    task: str | None = None,
    inputs: Names = None,
    context: Names = None,
    ignore: Names = None,
    id: Name = None,
    time: Name = None,
    entity: Name = None,
    probabilities: Names | ArrayLike = None,
    embeddings: Arrays | None = None,
    images: Names | ArrayLike | PathLike = None,
    model: Any = None,
    layers: str | Sequence[str] | None = None,
    saliency: Arrays | None = None,
    loss: str | None = None,
    tolerance: float | None = None,
    leave_out: Sequence[Any] | None = None,
    gaps: Sequence[Any] | Mapping[Name, Any] | None = None,
    types: Mapping[Name, str] | None = None,
    names: Mapping[Name, str] | None = None,
    units: Mapping[Name, str] | None = None,
    join_on: Names = None,
    sheet: str | Sequence[str | None] | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    like: Analysis | PathLike | None = None,
    recipe: str | None = None,
    detail: str | None = None,
    lenses: Sequence[LensChoice] | None = None,
    metric: str | None = None,
    cover: Any = None,
    clusterer: Clusterer | str | tuple[str, float] | None = None,
    holdout: float | None = None,
    random_state: int | None = None,
    sample: int | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Find the groups of rows on which a model fails.

    Parameters
    ----------
    table
        A DataFrame, or the path of a file for `read_table`. It is never changed. A list of
        tables is joined on `join_on` (a column, or one per table), or else on their common id.
        For a Dask DataFrame or a folder of Parquet files, a sample is analysed; see `totals`.
    truth, prediction
        The columns of the true values and of the model's predictions; guessed from the names.
    task
        "regression" or "classification"; guessed from the truth and the prediction.
    inputs
        The columns from which groups are formed. The default is all that have no other role.
    context
        Columns that are compared and plotted, but form no groups.
    ignore
        Columns that are not used at all.
    id, time
        The column that identifies a row, and the one that orders the rows. Both are guessed.
    entity
        The column of the patient, machine or batch, within which rows are dependent; guessed from
        its name or its repeats. A rule must then hold across entities, or else name them.
    probabilities
        A classifier's probabilities, as column names or an array; guessed from the names.
    embeddings
        Further inputs with a vector per row, such as activations: an array, a dict of them by
        layer, or a .npy or .npz file. Over 128 dimensions are reduced by PCA.
    images
        An array or its file, a column of file names, or the columns of pixels. Columns are
        guessed. Without `embeddings`, `model` or `inputs`, the pixels serve as embeddings.
    model, layers
        The image model: a PyTorch module, the path of an ONNX file, or a function. It supplies
        saliency maps, and as embeddings the activations of `layers`, by default the last hidden.
    saliency
        Your own saliency maps, one per image: an array, a dict of them by name, or a file.
    loss, tolerance
        For regression: "absolute" (the default), "squared" or "percentage" error. With a
        tolerance, a row's loss is 1 if its error goes beyond it, and otherwise 0.
    leave_out
        Conditions such as `("grade", "is", "A4")`. A row that meets any of them is not analysed.
    gaps
        Placeholders for missing values: a list for all columns, or a dict of lists by column.
    types, names, units
        Dicts by column: "number", "category" or "date"; a readable name; a unit.
    sheet, decimal, dayfirst
        As for `read_table`. With several files, `sheet` may be a list.
    like
        An earlier analysis, or its saved file. Its settings apply wherever none is given here,
        and its named groups are looked for in this table.
    recipe
        How the graph is built and searched: "guided", the default, follows a model of the error
        and needs no tuning; "paper" is the method as published.
    detail
        "coarse" lists wide regions whole; "medium", the default, and "fine" list their cores apart.
    lenses, metric, cover, clusterer
        Replace that part of the recipe. Any kmapper cover or scikit-learn clusterer works, as do
        "k-means", "single-linkage", "dbscan" or "hdbscan", alone or as `("k-means", 4)`.
    holdout
        The share of the rows held out to test the groups, by default 0.25. With 0, none can be
        confirmed.
    random_state
        The seed, by default 0. The same table and seed give the same groups.
    sample
        The rows to draw from a partitioned table; by default a million, or 50 million cells.
    progress
        Called with a few words as each stage begins. An exception in it cancels the work.
    """
    arguments = dict(locals())
    if progress is not None and not callable(progress):
        raise InputError(
            "progress must be a function that takes a text, such as print.", option="progress"
        )
    announce = progress or silent
    earlier = like if like is None or isinstance(like, Analysis) else load(like)
    method = (earlier.method if earlier else Method()).changed(
        recipe=recipe,
        detail=detail,
        lenses=lenses,
        metric=metric,
        cover=cover,
        clusterer=clusterer,
        holdout=holdout,
        random_state=random_state,
    )
    announce(READING)
    setup = {each.name: arguments[each.name] for each in fields(Setup) if each.name in arguments}
    attachments = Attachments(embeddings, images, model, layers, saliency)

    def analysed(source: Tables) -> Analysis:
        dataset = load_dataset(source, earlier.dataset if earlier else None, attachments, **setup)
        return Analysis.of(dataset, announce, method, earlier)

    if not is_partitioned(table):
        if sample is not None:
            raise InputError(
                "sample is for a Dask DataFrame, or a folder of Parquet files.", option="sample"
            )
        return analysed(table)
    partitions = Partitions.of(table, decimal)
    sample = partitions.usual_sample if sample is None else sample
    frame, positions = partitions.sample(sample)
    analysis = analysed(frame)
    announce("Counting every partition")
    source = (partitions, positions)
    analysis.whole = SampledTable(partitions.size, int(sample), analysis.dataset, source=source)
    analysis.totals()
    return analysis


def load(path: PathLike, *, model: Any = None) -> Analysis:
    """Open a file that `Analysis.save` wrote, without running any code from the file.

    The file therefore holds no PyTorch module or function. Give that again as `model`.
    """
    from fifa_dash.analysis import persistence

    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a .fifa file; got a {type(path).__name__}.")
    network = None if model is None else as_network(model)
    return persistence.load(Path(path).expanduser(), network)


def select_training_data(
    table: Tables,
    *,
    category: Name = None,
    event: Name = None,
    inputs: Names = None,
    components: int | None = None,
    cut: float | None = None,
    choose: object = None,
    progress: Progress = silent,
    **setup: Any,
) -> TrainingData:
    """Cluster the categories of a table of sensor readings by how they behave in normal running.

    Parameters
    ----------
    table
        As for `analyze`. It needs no predictions.
    category, event
        The columns of the product's grade, and of the events that a model should predict. Both
        are guessed from their names. Without events, every row is normal.
    inputs
        The sensors. The default is every other numeric column.
    components
        The number of principal components of the covariance matrices to keep, by default 2.
    cut, choose
        The distance at which the dendrogram is cut, by default in its widest gap unless that could
        be noise; and a category whose cluster is chosen instead of the largest cluster.
    setup
        `time`, `ignore`, `leave_out`, `gaps` and the reader's options, as for `analyze`.
    """
    _check_keywords(setup)
    given = {"category": category, "event": event, "inputs": inputs, "components": components}
    settings = SelectionSettings().changed(**given, cut=cut, choose=choose)
    reading = Setup.of(**setup)
    progress(READING)
    return TrainingData.of(as_frame(table, reading), reading, settings, Analysis.of, progress)


def find_patterns(
    table: Tables,
    *,
    target: str = "truth",
    positive: object = None,
    granularity: int | str | None = None,
    split: str = HELD_OUT,
    progress: Progress = silent,
    **setup: Any,
) -> Patterns:
    """Run `Analysis.patterns` on a table that needs no predictions. `setup` is as for `analyze`."""
    dataset = _labelled(table, progress, setup)
    found = Patterns.of(dataset, None, progress, target, positive, granularity, split)
    return replace(found, notes=(*dataset.notes, *found.notes))


def suspect_labels(
    table: Tables,
    *,
    most: int | None = None,
    granularity: int | str | None = None,
    progress: Progress = silent,
    **setup: Any,
) -> Suspects:
    """Run `Analysis.suspects` on a table that needs no predictions. `setup` is as for `analyze`."""
    dataset = _labelled(table, progress, setup)
    found = Suspects.of(dataset, None, progress, most, granularity)
    return replace(found, notes=(*dataset.notes, *found.notes))


def _labelled(table: Tables, progress: Progress, setup: dict[str, Any]) -> Dataset:
    _check_keywords(setup)
    progress(READING)
    return labelled_dataset(table, **setup)


def _check_keywords(setup: dict[str, Any]) -> None:
    for name in setup:
        check_choice("A keyword", name, [each.name for each in fields(Setup)])
