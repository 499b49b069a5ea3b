"""The entry point: `analyze`, and the `Analysis` that it returns."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash import phrasing
from fifa_dash.arrays import Mask, mask_of
from fifa_dash.data.dataset import Dataset, load_dataset
from fifa_dash.data.frames import Table
from fifa_dash.data.roles import Name, Names, Roles
from fifa_dash.data.split import Split
from fifa_dash.errors import InputError
from fifa_dash.explain.comparison import Comparer
from fifa_dash.group import FIGURES, Episode, Group, listed
from fifa_dash.groups.discovery import Discovery, Method, discover
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.overall import Bias, Detectable, overall_bias, smallest_detectable
from fifa_dash.mapper.clustering import Clusterer
from fifa_dash.mapper.layout import Layout, lay_out
from fifa_dash.mapper.lenses import LensChoice
from fifa_dash.mapper.settings import Settings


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
    recipe: str = "guided",
    detail: str = "medium",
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
        How the graph is built and searched: "guided" follows a model of the error and needs no
        tuning; "paper" is the method as published.
    detail
        "coarse" lists wide regions whole; "medium" and "fine" list their cores apart.
    lenses, metric, cover, clusterer
        Replace that part of the recipe. Any kmapper cover and scikit-learn clusterer will do.
    holdout
        The share of the rows kept back to judge the groups. With 0, none can be confirmed.
    random_state
        The seed. The same table and seed give the same groups.
    progress
        Called with a few words as each stage begins.
    """
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function that takes a text, such as print.")
    method = Method(
        recipe, detail, Settings(lenses, metric, cover, clusterer), holdout, random_state
    )
    announce = progress or _silent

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
    return Analysis(discover(dataset, method, announce), Comparer(dataset), _Turns())


class Analysis:
    """The graph of a model's errors, and the groups found in it."""

    def __init__(self, discovery: Discovery, comparer: Comparer, turns: _Turns) -> None:
        self._method, self._examiner = discovery.method, discovery.examiner
        self.dataset: Dataset = self._examiner.dataset
        self.split: Split = self._examiner.split
        self.graph = discovery.graph
        self._comparer, self._turns, self._ungrouped = comparer, turns, discovery.ungrouped
        tools, found = (self._examiner, self._comparer), discovery.findings
        #: The groups that held on held-out rows, the most excess loss first. They share no rows.
        self.groups = listed("Group ", (each for each in found if each.is_confirmed), *tools)
        #: Found but not confirmed. Each one's `verdict` says why.
        self.candidates = listed("Candidate ", (f for f in found if not f.is_confirmed), *tools)
        #: Stretches of time with raised loss that no group explains.
        self.episodes = listed("Episode ", discovery.episodes, *tools, kind=Episode)

    @property
    def detail(self) -> str:
        return self._method.detail

    def with_detail(self, detail: str) -> Analysis:
        """The same table and held-out rows, at "coarse", "medium" or "fine" detail."""
        discovery = discover(self.dataset, replace(self._method, detail=detail), _silent)
        return Analysis(discovery, self._comparer, self._turns)

    @cached_property
    def bias(self) -> Bias | None:
        """A regression's overall bias, if it has one. It is a finding apart from the groups."""
        return overall_bias(self.dataset.outcome, self.split, self._ungrouped)

    @cached_property
    def detectable(self) -> Detectable:
        """The smallest effect that this many rows could have shown."""
        rotates = self._method.recipe == "guided"
        return smallest_detectable(self.dataset.outcome, self.split, rotates=rotates)

    @property
    def questions(self) -> tuple[str, ...]:
        """About inputs that may have been recorded after the outcome."""
        return self.dataset.questions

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
        """The result in a few sentences, the overall bias first."""
        sentences = [str(self.bias)] if self.bias else []
        sentences.append(self._of_groups())
        if self.episodes:
            sentences.append(f"{phrasing.count(len(self.episodes), 'episode')} of raised loss.")
        return " ".join(sentences)

    def _of_groups(self) -> str:
        outcome = self.dataset.outcome
        if not outcome.loss.any():
            beyond = " beyond the tolerance" if outcome.error.any() else ""
            return f"The model makes no errors{beyond} on these {self.dataset.size:,} rows."
        if not self.groups:
            return f"No group was confirmed, which is not an all-clear. {self.detectable}"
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
        groups = self.candidates if candidates else self.groups
        return pd.DataFrame([group.figures() for group in groups], columns=list(FIGURES))

    def select(self, rows: ArrayLike) -> Group:
        """Make a group from positions in the table, or from a mask over it, as a lasso does."""
        members = _as_mask(rows, self.dataset.table_size)[self.dataset.positions]
        if not members.any():
            raise InputError("The selection holds no row with a truth and a prediction.")
        return Group(
            "Selection", members, self._examiner, self._comparer, partial(self._examine, members)
        )

    def show(self, *, port: int | None = None, browser: bool = True) -> None:
        """Open the dashboard: inline in a notebook, otherwise in a browser until Ctrl-C."""
        from fifa_dash.dashboard.serving import show

        show(self, port=port, browser=browser)

    def _examine(self, members: Mask) -> Finding:
        """Selections share a fifth of the false-alarm rate: the k-th gets 1 / (k (k + 1)) of it."""
        turn = self._turns.of(members[self.split.search])
        return self._examiner.selection(members, tries=5 * turn * (turn + 1))

    def __repr__(self) -> str:
        return f"<Analysis of {self.dataset.size:,} rows. {self.statement}>"


class _Turns:
    """The order in which different selections were first judged, at any level of detail."""

    def __init__(self) -> None:
        self._turns: dict[bytes, int] = {}
        self._lock = threading.Lock()

    def of(self, rows: Mask) -> int:
        key = hashlib.sha256(np.packbits(rows).tobytes()).digest()
        with self._lock:
            return self._turns.setdefault(key, len(self._turns) + 1)


def _silent(stage: str) -> None:
    pass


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
