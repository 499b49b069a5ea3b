"""`Analysis`: the findings on one table, and the entry point to every feature."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash._utils.arrays import Mask, as_list, mask_of
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import count, names, percent
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import PathLike, check_output_path
from fifa_dash.analysis import corrections
from fifa_dash.analysis.group import SELECTION, Group, SharedContext, numbered_groups, summary
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.store import Store
from fifa_dash.analysis.transfer import notes_on_changes, transfer_groups
from fifa_dash.analysis.unanswered import Unanswered
from fifa_dash.data.cleaning import decimal_of
from fifa_dash.data.conditions import Criterion
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Table, as_mask, positions_index
from fifa_dash.data.roles.guessing import Roles
from fifa_dash.explain.rows import RowTable
from fifa_dash.explain.tsne import TsneMap, fit_tsne, points_in, spaces
from fifa_dash.features.correction.result import Correction
from fifa_dash.features.drift.checking import Groups, drift_into, drift_within
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.indecision.deciding import Decider
from fifa_dash.features.indecision.result import Indecision, fit_indecision
from fifa_dash.features.indecision.settings import Thresholds
from fifa_dash.features.labels.result import Suspects
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.patterns.validation import HELD_OUT
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.features.update.comparing import compare_updates
from fifa_dash.features.update.result import Updates
from fifa_dash.groups.discovery import Discovery, Method, discover, search_context
from fifa_dash.groups.overall import (
    Bias,
    Detectable,
    entity_sentence,
    overall_bias,
    smallest_detectable,
)
from fifa_dash.groups.regions.shapes import Recogniser, Region, Shape
from fifa_dash.groups.validation.selections import AlphaSpending, RowSelection, is_on_inputs
from fifa_dash.io.files import RawTable
from fifa_dash.mapper.layout import Layout
from fifa_dash.partitions.drift import DriftTotals
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.totals import SampledTable, write_rows
from fifa_dash.render.result import Result

#: Above this many rows the search works on samples, and a note says so.
MOST_UNSAMPLED = 100_000
SAMPLED = (
    "The search was guided by samples of about 60,000 rows, which keep rare errors. "
    "Each group's rows, its figures and its verdict come from every analysed row."
)
#: The statement says that a group lies in an episode if this share of its rows does, and that is
#: at least this many times the episode's share of the table.
EPISODE_SHARE, EPISODE_LIFT = 0.25, 2


class Analysis:
    """The groups of rows on which a model fails, as `analyze` and `load` return them.

    Start with `statement` and `summary()`, or open the dashboard with `show()`. `groups`,
    `candidates` and `episodes` are lists of `Group`, and `my_groups` has those that you name.
    """

    def __init__(
        self,
        discovery: Discovery,
        my_groups: MyGroups,
        store: Store | None = None,
        whole: SampledTable | None = None,
    ) -> None:
        self.discovery, self.method, self.graph = discovery, discovery.method, discovery.graph
        #: The groups that the user has named, by name.
        self.my_groups = my_groups
        self.shared = shared = my_groups.shared
        self.dataset: Dataset = shared.context.dataset
        self.split = shared.context.split
        confirmed = [each for each in discovery.findings if each.is_confirmed]
        others = [each for each in discovery.findings if not each.is_confirmed]
        #: The groups confirmed on held-out rows, by decreasing excess loss. They share no rows.
        self.groups = numbered_groups("Group ", confirmed, shared)
        #: The groups that were found but not confirmed. Each one's `verdict` says why.
        self.candidates = numbered_groups("Candidate ", others, shared)
        #: Stretches of time with raised loss that no group explains.
        self.episodes = numbered_groups("Episode ", discovery.episodes, shared)
        #: The partitioned table that the analysed rows were sampled from, if any.
        self.whole = whole
        self._store = store or Store()
        self._maps: dict[str, TsneMap] = {}

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        progress: Progress = silent,
        method: Method | None = None,
        earlier: Analysis | None = None,
    ) -> Analysis:
        """Search a dataset, taking over the named groups and settings of an `earlier` analysis."""
        if earlier:
            changes = notes_on_changes(earlier.dataset, dataset)
            dataset = replace(dataset, notes=(*changes, *dataset.notes))
        if dataset.size > MOST_UNSAMPLED:
            dataset = replace(dataset, notes=(*dataset.notes, SAMPLED))
        context = search_context(dataset, method := method or Method())
        discovery, shared = discover(context, method, progress), SharedContext.of(context)
        if earlier is None:
            return cls(discovery, MyGroups(shared))
        whole = None
        if earlier.whole and dataset.frame.has_the_table_of(earlier.dataset.frame):
            whole = replace(earlier.whole, dataset=dataset, sums={}, notes=[])
        named = transfer_groups(earlier.my_groups, discovery, shared)
        return cls(discovery, named, earlier.store.transferred(earlier.dataset, dataset), whole)

    @property
    def store(self) -> Store:
        """The settings and results of the features."""
        return self._store

    @property
    def title(self) -> str:
        return self.dataset.frame.title

    @property
    def detail(self) -> str:
        return self.method.detail

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords with which `analyze` reproduces this result."""
        return self.dataset.resolved_setup.keywords() | self.method.keywords()

    def rebuild(self, progress: Progress = silent, **settings: Any) -> Analysis:
        """Return an analysis with another graph, which shares the named groups and the selection.

        The keywords are `recipe`, `detail`, `lenses`, `metric`, `cover` and `clusterer`, as for
        `analyze`. One that is left out keeps its value, and None restores the recipe's default.
        """
        parts = vars(self.method.settings)
        for name in settings:
            check_choice("A setting of the graph", name, ["recipe", "detail", *parts])
        cleared = {name: None for name in settings if name in parts}
        method = replace(self.method, settings=replace(self.method.settings, **cleared))
        discovery = discover(self.shared.context, method.changed(**settings), progress)
        rebuilt = Analysis(discovery, self.my_groups, self.store.for_another_graph(), self.whole)
        rebuilt.store.configure(corrections.switches_in(self.store))
        rebuilt._maps = {space: each for space, each in self._maps.items() if space != "graph"}
        return rebuilt

    def with_detail(self, detail: str) -> Analysis:
        """Rebuild the analysis at "coarse", "medium" or "fine" detail."""
        return self.rebuild(detail=detail)

    def copy(self) -> Analysis:
        """Return a copy whose named groups and selection are independent of this one's."""
        shared = replace(self.shared, alpha_spending=AlphaSpending(self.shared.alpha_spending.keys))
        groups = (group.copy(shared=shared) for group in self.my_groups.values())
        return self.with_groups(MyGroups(shared, groups))

    def with_groups(self, groups: MyGroups) -> Analysis:
        return Analysis(self.discovery, groups, self.store.copy(), self.whole)

    @cached_property
    def bias(self) -> Bias | None:
        """A regression's overall bias, which is reported apart from the groups, or None."""
        return overall_bias(self.dataset.outcome, self.split, self.discovery.ungrouped)

    @cached_property
    def unanswered(self) -> Unanswered | None:
        """The rows that have a truth but no prediction, and the groups they form, or None."""
        return Unanswered.of(self.dataset, self.method)

    @cached_property
    def detectable(self) -> Detectable:
        """The smallest effect that could have been confirmed with this many rows."""
        return smallest_detectable(self.shared.context)

    @property
    def questions(self) -> tuple[str, ...]:
        """Questions about inputs that may leak the outcome, by having been recorded after it."""
        return tuple(self.dataset.questions.values())

    @property
    def roles(self) -> Roles:
        """The columns that were taken as the truth, the prediction, the inputs and so on."""
        return self.dataset.roles

    @property
    def task(self) -> str:
        return self.dataset.outcome.task

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on what was guessed, left out or skipped."""
        return self.whole.beside(self.dataset.notes) if self.whole else self.dataset.notes

    @property
    def held_out(self) -> np.ndarray:
        """The positions in the table of the rows on which the groups are tested."""
        return self.dataset.positions[self.split.held_out]

    @property
    def statement(self) -> str:
        """The result in a few sentences, starting with what concerns the whole model."""
        sentences = [str(each) for each in (self.unanswered, self.bias) if each]
        sentences += [self._describe_groups(), *self.entity_effects]
        if self.episodes:
            sentences.append(f"{count(len(self.episodes), 'episode')} of raised loss.")
        # A rule on the inputs may be confounded with a period in which something else went wrong.
        for group, episode in product(self.groups, self.episodes):
            share = episode.members[group.members].mean()
            if share >= max(EPISODE_SHARE, EPISODE_LIFT * episode.members.mean()):
                where = f"{percent(share)} of {group.name} lies in {episode.name}"
                sentences.append(f"{where}, so the time may be what sets it apart.")
        for name, group in self.my_groups.items():
            if not group.size:
                sentences.append(f"Your group {name!r} has no rows here. {group.verdict.reason}")
        return " ".join(sentences)

    @cached_property
    def entity_effects(self) -> list[str]:
        """A sentence for each kind of entity by which the error differs, outside the groups."""
        outcome, ungrouped = self.dataset.outcome, self.discovery.ungrouped
        sentences = (entity_sentence(outcome, each, ungrouped) for each in self.dataset.entities)
        return list(filter(None, sentences))

    @property
    def layout(self) -> Layout:
        """The positions and sizes of the graph's nodes."""
        return self.discovery.layout

    def summary(self, *, candidates: bool = False) -> pd.DataFrame:
        """Return a table with a row per confirmed group, or per candidate if `candidates`."""
        return summary(self.candidates if candidates else self.groups)

    @property
    def by_name(self) -> dict[str, Group]:
        """Every group, child, episode and candidate by its name, and then your named groups."""
        found = _with_children(self.groups + self.episodes + self.candidates)
        return {group.name: group for group in found} | dict(self.my_groups)

    def mark(self, group: Group) -> str:
        """Return a short label: 1 for Group 1, E1, C1, or M1 for the first named group."""
        if group.name in self.my_groups:
            return f"M{list(self.my_groups).index(group.name) + 1}"
        label, _, number = group.name.partition(" ")
        return number if label == "Group" else label[0] + number.strip("()")

    def select(self, rows: ArrayLike, *, judge: bool = True) -> Group:
        """Make a group from row positions in the table, or from a mask over the table.

        Set `judge=False` if you saw held-out errors when choosing. The group then gets no verdict.
        """
        members = as_mask(rows, self.dataset.frame)[self.dataset.positions]
        if not members.any():
            raise InputError("The selection holds no row with a truth and a prediction.")
        return Group(SELECTION, RowSelection(members, is_blind=judge), self.shared)

    def where(self, *conditions: Sequence[Any] | Criterion, judge: bool = True) -> Group:
        """Make a group of the rows that meet every condition, such as ("grade", "is", "A4")."""
        if not conditions:
            raise InputError("Give at least one condition, such as ('grade', 'is', 'A4').")
        shape, decimal = Shape(), decimal_of(self.dataset.frame, self.dataset.setup)
        for criterion in map(Criterion.of, conditions):
            variable = self.dataset.variable(criterion.column, "a condition")
            shape &= Shape((criterion.checked(variable, decimal),))
        choice = RowSelection(shape.contains(self.dataset), Recogniser(shape), is_blind=judge)
        return Group(SELECTION, choice, self.shared)

    @property
    def selection(self) -> Group | None:
        """The group that is selected in the dashboard of `show`. Assign to it to select there."""
        return self.my_groups.selection

    @selection.setter
    def selection(self, chosen: Group | str | ArrayLike | None) -> None:
        if chosen is not None:
            chosen = self.named(chosen) if isinstance(chosen, Group | str) else self.select(chosen)
        self.my_groups.selection = chosen

    def rows(self, group: Group | str | None = None) -> pd.DataFrame:
        """Return the analysed rows, or a group's, with their original values, error and groups."""
        members = np.ones(self.dataset.size, bool) if group is None else self.named(group).members
        groups = {each.name: each.members for each in self.reported}
        return RowTable(self.dataset).frame(np.flatnonzero(members), groups)

    def tsne(self, space: str | None = None) -> pd.DataFrame:
        """Return each row's t-SNE coordinates, for the "inputs", "embeddings" or "graph" space."""
        rows = self.tsne_map(space or spaces(self.dataset)[0])
        places = pd.DataFrame(rows.places, positions_index(self.dataset.positions), ["x", "y"])
        return places.assign(in_sample=mask_of(rows.sample, self.dataset.size))

    def tsne_map(self, space: str, progress: Progress = silent) -> TsneMap:
        check_choice("space", space, spaces(self.dataset))
        if space not in self._maps:
            points = points_in(space, self.dataset, self.graph)
            self._maps[space] = replace(fit_tsne(points, progress), space=space)
        return self._maps[space]

    def default_tsne_map(self, progress: Progress = silent) -> TsneMap:
        return self.tsne_map(spaces(self.dataset)[0], progress)

    def correction(
        self,
        layer: str | None = None,
        *,
        accuracy: float | None = None,
        progress: Progress = silent,
    ) -> Correction:
        """Fit a correction for the confirmed and the named groups, and score it on unseen rows.

        `layer` is "local", a small model per group, or "paper", the published method. The default
        is the dashboard's choice, or else follows the recipe. On a classifier, the paper's layer
        corrects the groups below `accuracy`: by default the last given, or the overall accuracy.
        """
        layer = layer or corrections.default_layer(self)
        return corrections.correction_of(self, layer, accuracy, progress)

    def indecision(
        self,
        *,
        catch_all: object = None,
        percentile: float | None = None,
        precision: float | None = None,
        groups: bool | Group | str | Iterable[Group | str] | None = None,
        progress: Progress = silent,
    ) -> Indecision:
        """Set a confidence threshold per predicted class, below which the answer is "undecided".

        Options that are left out come from the kept thresholds, or else are chosen and noted.

        Parameters
        ----------
        catch_all, percentile
            A true class that the model was not trained on. Each class's threshold is that
            percentile (30) of the confidence of the catch-all rows predicted as the class.
        precision
            Instead of `catch_all`: the precision that the decided rows of each class must reach.
        groups
            Confirmed groups whose rows are always undecided. True takes all that were found.
        """
        chosen = self.groups if groups is True else as_list(groups or ())
        definitions = {each.name: self._failure_mode(each) for each in map(self.named, chosen)}
        progress("Setting the thresholds")
        context, kept = self.shared.context, self.store.settings(Thresholds)
        undecided = None if groups is None else definitions
        return fit_indecision(
            context, kept, catch_all, percentile, precision, undecided, self.default_tsne_map
        )

    @property
    def decider(self) -> Decider | None:
        """The kept confidence thresholds, ready to apply to a new table, or None."""
        thresholds = self.store.settings(Thresholds)
        return Decider.of(thresholds, self.dataset) if thresholds else None

    def patterns(
        self,
        target: str = "truth",
        *,
        positive: object = None,
        granularity: int | str | None = None,
        split: str = HELD_OUT,
        progress: Progress = silent,
    ) -> Patterns:
        """Mine patterns that occur only in one class, or only in errors, and test them.

        Parameters
        ----------
        target, positive
            "truth" contrasts the class `positive`, by default the rarest, with the others.
            "errors" contrasts the model's wrong rows with its right ones.
        granularity
            The bins per numeric column, or "values" to take each value as a category. By default
            a column with up to 12 values keeps them, and any other gets 5 bins.
        split
            The test rows: "held out", or the later part of a split from "1:9" to "9:1".
        """
        return Patterns.of(self.dataset, self.split, progress, target, positive, granularity, split)

    def suspects(
        self,
        most: int | None = None,
        *,
        granularity: int | str | None = None,
        progress: Progress = silent,
    ) -> Suspects:
        """Rank the rows whose label may be wrong: the top `most`, or else the clear suspects."""
        return Suspects.of(self.dataset, self.split, progress, most, granularity)

    def drift(
        self,
        new_table: Table | RawTable | None = None,
        *,
        reference: Any = None,
        period: int | str | None = None,
        timezone: str | None = None,
        factor: float | None = None,
        times: int | None = None,
        measure: str | None = None,
        reference_error: float | None = None,
        embeddings: Any = None,
        images: Any = None,
        progress: Progress = silent,
    ) -> Drift:
        """Compare later rows, or a new table, with a reference period, and run the drift alarm.

        Parameters
        ----------
        reference
            A condition such as `("year", "is", 2011)`, a group, positions or a mask. The default
            is the first quarter of the rows, or all of them if there is a new table.
        period
            "hour", "day", "week", "month", "year", a length such as "8h", a number of rows, or a
            column that names each row's batch. The default is a day, if that has enough rows.
        timezone
            The time zone whose midnight ends a day, for times that have a zone.
        factor, times, measure
            The alarm rings when `measure`, "rmse" or "mae", exceeds `factor` (2) times the
            reference error for `times` (3) periods in a row. A classifier uses its error rate.
        reference_error
            Replaces the error measured on the reference, as when the model was trained on it.
        """
        settings = self.store.settings_or_defaults(DriftSettings).changed(
            reference=None if reference is None else self._reference(reference),
            period=period,
            timezone=timezone,
            factor=factor,
            times=times,
            measure=measure,
            reference_error=reference_error,
        )
        progress("Looking for drift")
        return self.drift_with(settings, new_table, embeddings=embeddings, images=images)

    def drift_with(
        self, settings: DriftSettings, new_table: Table | RawTable | None = None, **beside: Any
    ) -> Drift:
        context, groups = self.shared.context, self._known_groups()
        if new_table is not None:
            return drift_into(context, groups, settings, new_table, **beside)
        drift = drift_within(context, groups, settings)
        if not (self.whole and self.whole.sampling):
            return drift
        caveat = f"This is of {self.whole.sampling}, which may miss an alarm or ring a false one."
        return replace(drift, caveat=caveat)

    def updates(
        self,
        model: Any = None,
        *,
        batches: int | Sequence[int] = (5, 8),
        when: str = "alarm",
        progress: Progress = silent,
        **settings: Any,
    ) -> Updates:
        """Replay the rows after the reference period, and compare three ways to update a network.

        Parameters
        ----------
        model
            A fitted scikit-learn MLP, alone or in a pipeline. It is never changed. Without one,
            a surrogate network is trained on the reference.
        batches
            The batch sizes to try, in periods. An update learns from the latest two batches.
        when
            "alarm" updates the networks when the drift alarm rings, and the ensemble after every
            batch from then on. "batch" updates all three after every batch.
        settings
            The keywords of `drift`.
        """
        from fifa_dash.storage.pickles import pickle_updated_models_as_records

        pickle_updated_models_as_records()
        drift = self.drift(None, **settings)
        return compare_updates(drift, model, batches, when, self.method.random_state, progress)

    def training_data(self, *, progress: Progress = silent, **settings: Any) -> TrainingData:
        """Run `select_training_data` on this table and its inputs."""
        kept = self.store.settings_or_defaults(SelectionSettings)
        return self.training_data_with(kept.changed(**settings), progress)

    def training_data_with(
        self, settings: SelectionSettings, progress: Progress = silent
    ) -> TrainingData:
        dataset = self.dataset
        filled = replace(settings, inputs=settings.inputs or dataset.roles.inputs)
        found = TrainingData.of(
            dataset.frame, dataset.resolved_setup, filled, Analysis.of, progress
        )
        return replace(found, settings=replace(found.settings, inputs=settings.inputs))

    def totals(self) -> pd.DataFrame:
        """Return the size and loss of each confirmed or named group, and of all the partitions."""
        return self._whole().totals(self._definitions())

    def drift_totals(self, new_table: Any = None, **settings: Any) -> DriftTotals:
        """Compute the drift alarm and each variable's PSI over all partitions.

        `new_table` is a Dask DataFrame or a folder of Parquet files. `settings` are as for `drift`.
        """
        if new_table is None:
            return DriftTotals.within(self._whole(), self.drift(**settings))
        partitions = Partitions.of(new_table, self.dataset.setup.decimal)
        sample, _ = partitions.sample(partitions.usual_sample)
        drift = self.drift(sample.table, **settings)
        title = f"{partitions.title} against {self.dataset.frame.title}"
        return DriftTotals.into(partitions, replace(drift, title=title), len(sample.table))

    def write_rows(
        self, folder: PathLike, table: Any = None, *, correction: Correction | None = None
    ) -> list[str]:
        """Write each partition as Parquet, with its rows' `groups` and any correction.

        `table` is a Dask DataFrame or a folder of Parquet files, by default the analysed one. Kept
        thresholds are applied with a correction. Return notes on what was done or was unusable.
        """
        correcting = (correction.corrector if correction else None, self.decider)
        work = (self.dataset, self._definitions(), correcting, folder)
        if table is None:
            return write_rows(self._whole().partitions, *work)
        partitions = Partitions.of(table, self.dataset.setup.decimal)
        return write_rows(partitions, *work) + partitions.notes

    def describe_totals(self, groups: Iterable[Group] | None = None) -> dict[str, str]:
        """Return a sentence per group on its totals over all partitions, if there are any."""
        return self.whole.sentences(self._definitions(groups)) if self.whole else {}

    def keep(self, result: Result) -> None:
        """Add a result to the report and the dashboard, and make its settings the defaults."""
        if not (isinstance(result, Result) and result.is_of(self.dataset)):
            raise InputError("Give a result of this analysis, such as that of its drift().")
        self.store.keep(result)

    @property
    def reported(self) -> list[Group]:
        """The groups that a report covers by default."""
        return [*self.groups, *self.episodes, *self.my_groups.values()]

    def report(
        self,
        path: PathLike,
        groups: Group | str | Iterable[Group | str] | None = None,
        progress: Progress = silent,
    ) -> None:
        """Export to .html, .xlsx, .csv (the rows), or .png or .graphml (the graph)."""
        from fifa_dash.analysis.report import export

        chosen = None if groups is None else list(map(self.named, as_list(groups)))
        export(self, path, chosen, progress)

    def save(self, path: PathLike) -> Path | None:
        """Write the table, the graph, the groups and any correction to a .fifa file for `load`.

        If the file exists and has named groups or notes that this analysis never had, it is backed
        up in its folder first, and the path of the backup is returned.
        """
        from fifa_dash.analysis.persistence import back_up_if_needed, save

        file = check_output_path(path, [".fifa"])
        backup = back_up_if_needed(file, self.my_groups.all_versions)
        save(self, file)
        return backup

    def show(self, *, port: int | None = None, browser: bool = True) -> None:
        """Open the dashboard: inline in a notebook, otherwise in a browser until Ctrl-C."""
        from fifa_dash.dashboard.serving import show

        show(self, port=port, browser=browser)

    def named(self, given: object) -> Group:
        """Look up a group by its name or its number."""
        if isinstance(given, Group) and given.shared.context is self.shared.context:
            return given
        if not isinstance(given := str(given) if type(given) is int else given, str):
            raise InputError("Give a group of this analysis, or its name.")
        known = {name.casefold(): group for name, group in self.by_name.items()}
        if (group := known.get(given.casefold()) or known.get(f"group {given}")) is None:
            listing = names(self.by_name, most=20) or "none"
            raise InputError(f"There is no group {given!r}. The groups are: {listing}.")
        return group

    def _describe_groups(self) -> str:
        outcome, groups, size = self.dataset.outcome, self.groups, self.dataset.size
        if not outcome.loss.any():
            beyond = " beyond the tolerance" if outcome.error.any() else ""
            return f"The model makes no errors{beyond} on these {size:,} rows."
        if outcome.loss_is_share and (outcome.loss == 1).all():
            return "Every prediction is wrong. Check the columns of the truth and the prediction."
        if not groups:
            return f"No group was confirmed, which is not an all-clear. {self.detectable}"
        rows, loss = sum(g.size for g in groups) / size, sum(g.loss_share for g in groups)
        return (
            f"{count(len(groups), 'group')} confirmed on held-out rows, with "
            f"{percent(rows)} of the rows and {percent(loss)} of the loss."
        )

    def _reference(self, given: Any) -> Mask:
        if isinstance(given, str) and given in self.my_groups:
            given = self.my_groups[given]
        elif isinstance(given, tuple | list) and given and isinstance(given[0], str | tuple | list):
            given = self.where(*([given] if isinstance(given[0], str) else given))
        if isinstance(given, Group):
            if given.shared.context is not self.shared.context:
                raise InputError("Give a group of this analysis as the reference.")
            return mask_of(given.rows, self.dataset.table_size)
        if isinstance(given, str | slice):
            raise InputError(
                "Give the reference as a condition such as ('time', '<', '2025-03-01'), a group, "
                f"row positions or a mask; got {given!r}."
            )
        return as_mask(given, self.dataset.frame)

    def _known_groups(self) -> Groups:
        """Return the groups that may explain drift. One picked by error or time is circular."""
        groups = (g for g in (*self.groups, *self.my_groups.values()) if g.choice.is_blind)
        definitions = self._definitions(groups).items()
        return {name: each for name, each in definitions if is_on_inputs(each, self.shared.context)}

    def _failure_mode(self, group: Group) -> Region:
        definition = group.definition if group.size else None
        if not (definition and is_on_inputs(definition, self.shared.context)):
            raise InputError(f"No inputs tell {group.name}, so it cannot be found in new rows.")
        if not group.verdict.is_confirmed:
            raise InputError(f"{group.name} is not confirmed, so it cannot be left undecided.")
        return definition

    def _definitions(self, groups: Iterable[Group] | None = None) -> dict[str, Region]:
        chosen = (*self.groups, *self.my_groups.values()) if groups is None else groups
        return {each.name: each.definition for each in chosen if each.size and each.definition}

    def _whole(self) -> SampledTable:
        if self.whole is None:
            raise InputError("This is for an analysis of a Dask DataFrame or a folder.")
        return self.whole

    def __repr__(self) -> str:
        return f"<Analysis of {self.dataset.size:,} rows. {self.statement}>"


def _with_children(groups: Iterable[Group]) -> Iterator[Group]:
    for group in groups:
        yield group
        yield from _with_children(group.children)
