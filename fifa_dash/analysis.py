"""The entry point: `analyze`, and the `Analysis` that it returns."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash import phrasing
from fifa_dash.arrays import Mask, mask_of
from fifa_dash.data.dataset import Dataset, Table, load_dataset
from fifa_dash.data.roles import Name, Names, Roles
from fifa_dash.data.split import Split, split_rows
from fifa_dash.errors import InputError, check_choice
from fifa_dash.explain.comparison import Comparer
from fifa_dash.group import Group
from fifa_dash.groups.communities import communities
from fifa_dash.groups.findings import Examiner, Finding
from fifa_dash.mapper.clustering import Clusterer
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.layout import Layout, lay_out
from fifa_dash.mapper.lenses import LensChoice
from fifa_dash.mapper.recipes import Settings, paper_graph


def analyze(
    table: Table,
    *,
    truth: Name = None,
    prediction: Name = None,
    task: str | None = None,
    inputs: Names = None,
    context: Names = None,
    id: Name = None,
    time: Name = None,
    probabilities: Names | ArrayLike = None,
    embeddings: ArrayLike | None = None,
    loss: str | None = None,
    tolerance: float | None = None,
    recipe: str = "paper",
    lenses: Sequence[LensChoice] | None = None,
    metric: str | None = None,
    cover: Any = None,
    clusterer: Clusterer | None = None,
    holdout: float = 0.25,
    random_state: int = 0,
    progress: Callable[[str], object] | None = None,
) -> Analysis:
    """Find the groups of rows on which a model fails.

    Parameters
    ----------
    table
        A DataFrame, or the path of a file for `read_table`. It is never changed.
    truth, prediction
        Column names. They may be left out where the names make them plain.
    task
        "regression" or "classification"; guessed from the truth and the prediction.
    inputs
        The columns from which groups are formed. The default is all that have no other role.
    context
        Columns that are compared and plotted, but form no groups.
    id, time
        Rows with one id are held out together, in blocks that follow the time. Both are guessed.
    probabilities
        A classifier's probabilities, as column names or an array; guessed from the names.
    embeddings
        An array of further inputs with a line per row, such as activations.
    loss, tolerance
        For regression: "absolute" (the default), "squared" or "percentage" error. With a
        tolerance, a row's loss is 1 if its error goes beyond it, and otherwise 0.
    recipe
        How the graph is built and searched: "paper" is the method as published.
    lenses, metric, cover, clusterer
        Replace that part of the recipe. Any kmapper cover and scikit-learn clusterer will do.
    holdout
        The share of the rows kept back to judge the groups. With 0, none can be confirmed.
    random_state
        The seed. The same table and seed give the same groups.
    progress
        Called with a few words as each stage begins.
    """
    check_choice("recipe", recipe, ["paper"])
    if not isinstance(random_state, Integral) or random_state < 0:
        raise InputError(f"random_state must be a whole number of 0 or more; got {random_state!r}.")
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function that takes a text, such as print.")
    settings = Settings(lenses, metric, cover, clusterer)
    announce = progress or (lambda stage: None)

    announce("Reading the table")
    dataset = load_dataset(
        table,
        truth=truth,
        prediction=prediction,
        task=task,
        inputs=inputs,
        context=context,
        id=id,
        time=time,
        probabilities=probabilities,
        embeddings=embeddings,
        loss=loss,
        tolerance=tolerance,
    )
    split = split_rows(dataset, holdout, np.random.default_rng(random_state))
    announce("Building the graph")
    graph = paper_graph(dataset, split.search, settings)
    announce("Finding groups and judging them on held-out rows")
    examiner = Examiner(dataset, split)
    return Analysis(
        examiner, graph, examiner.communities(communities(graph, dataset.outcome.error))
    )


class Analysis:
    """The graph of a model's errors, and the groups found in it."""

    def __init__(self, examiner: Examiner, graph: Graph, findings: list[Finding]) -> None:
        self.dataset: Dataset = examiner.dataset
        self.split: Split = examiner.split
        self.graph = graph
        self._examiner, self._comparer = examiner, Comparer(self.dataset)
        self._tried: dict[bytes, int] = {}
        self._lock = threading.Lock()
        confirmed = [each for each in findings if each.verdict.status == "confirmed"]
        #: The groups that held on held-out rows, the most excess loss first. They share no rows.
        self.groups = self._listed("Group", confirmed)
        #: Found but not confirmed. Each one's `verdict` says why.
        self.candidates = self._listed("Candidate", [f for f in findings if f not in confirmed])

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    @property
    def task(self) -> str:
        return self.dataset.outcome.task

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed, left out or passed over."""
        return self.dataset.notes

    @property
    def held_out(self) -> np.ndarray:
        """The positions in the table of the rows that judge the groups."""
        return self.dataset.positions[self.split.held_out]

    @property
    def statement(self) -> str:
        """The result in a sentence or two."""
        outcome = self.dataset.outcome
        if not outcome.loss.any():
            beyond = " beyond the tolerance" if outcome.error.any() else ""
            return f"The model makes no errors{beyond} on these {self.dataset.size:,} rows."
        if not self.groups:
            return "No group of rows with higher loss was confirmed. That is not an all-clear."
        rows = sum(group.size for group in self.groups) / self.dataset.size
        loss = sum(group.loss_share for group in self.groups)
        return (
            f"{phrasing.count(len(self.groups), 'group')} confirmed on held-out rows, with "
            f"{phrasing.percent(rows)} of the rows and {phrasing.percent(loss)} of the loss."
        )

    @cached_property
    def layout(self) -> Layout:
        """Where the graph's nodes are drawn."""
        return lay_out(self.graph, self.dataset.outcome.error)

    def summary(self, *, candidates: bool = False) -> pd.DataFrame:
        """One line per confirmed group, or else per candidate."""
        figures: dict[str, Callable[[Group], object]] = {
            "name": lambda group: group.name,
            "rule": lambda group: group.rule,
            "kind": lambda group: group.kind,
            "size": lambda group: group.size,
            "error": lambda group: group.error,
            "loss": lambda group: group.loss,
            "rest_loss": lambda group: group.rest_loss,
            "loss_share": lambda group: group.loss_share,
            "rule_fit": lambda group: group.rule_fit.overlap,
            "verdict": lambda group: group.verdict.status,
            "held_out_rows": lambda group: group.verdict.rows,
            "effect": lambda group: group.verdict.effect,
            "effect_low": lambda group: group.verdict.interval[0],
            "effect_high": lambda group: group.verdict.interval[1],
            "p_value": lambda group: group.verdict.p_value,
        }
        groups = self.candidates if candidates else self.groups
        return pd.DataFrame({name: list(map(get, groups)) for name, get in figures.items()})

    def select(self, rows: ArrayLike) -> Group:
        """Make a group from positions in the table, or from a mask over it, as a lasso does."""
        members = _as_mask(rows, self.dataset.table_size)[self.dataset.positions]
        if not members.any():
            raise InputError("The selection holds no row with a truth and a prediction.")
        return Group("Selection", members, self._comparer, partial(self._examine, members))

    def show(self, *, port: int | None = None, browser: bool = True) -> None:
        """Open the dashboard: inline in a notebook, otherwise in a browser until Ctrl-C."""
        from fifa_dash.dashboard.serving import show

        show(self, port=port, browser=browser)

    def _examine(self, members: Mask) -> Finding:
        """The k-th new selection gets 1 / (k (k + 1)) of the false-alarm rate; those sum to 1."""
        key = hashlib.sha256(np.packbits(members[self.split.search]).tobytes()).digest()
        with self._lock:
            turn = self._tried.setdefault(key, len(self._tried) + 1)
        return self._examiner.selection(members, tries=turn * (turn + 1))

    def _listed(self, label: str, findings: list[Finding]) -> list[Group]:
        groups = [Group(label, f.members, self._comparer, partial(_itself, f)) for f in findings]
        groups.sort(key=lambda group: -group.excess_loss)
        for number, group in enumerate(groups, 1):
            group.name = f"{label} {number}"
        return groups

    def __repr__(self) -> str:
        return f"<Analysis of {self.dataset.size:,} rows. {self.statement}>"


def _itself(finding: Finding) -> Finding:
    return finding


def _as_mask(rows: Any, size: int) -> Mask:
    if isinstance(rows, pd.Series) and pd.api.types.is_bool_dtype(rows):
        rows = rows.to_numpy(bool, na_value=False)
    given = np.atleast_1d(list(rows) if isinstance(rows, set | frozenset) else rows)
    if given.dtype == bool:
        if given.shape != (size,):
            raise InputError(
                f"A mask needs a value for each of the {size:,} rows; got {given.shape}."
            )
        return given
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= size):
        raise InputError(f"Give a mask, or row positions from 0 to {size - 1:,}.")
    return mask_of(given.astype(int), size)
