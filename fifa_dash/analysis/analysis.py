"""The `Analysis`: all that is known of one table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, mask_of
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.writing import PathLike, check_output_path
from fifa_dash.analysis import corrections
from fifa_dash.analysis.carrying import carry_over, changes
from fifa_dash.analysis.group import SELECTION, Group, listed, summary, with_children
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.analysis.statement import statement_of
from fifa_dash.analysis.store import Store
from fifa_dash.analysis.unanswered import Unanswered
from fifa_dash.data.criteria import Criterion, several
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Table
from fifa_dash.data.positions import as_mask, positions_index
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.typed_settings import decimal_of
from fifa_dash.explain.rows import Rows
from fifa_dash.explain.tsne import RowMap, map_rows, points_in, spaces
from fifa_dash.features.correction.result import Correction
from fifa_dash.features.drift.checking import Groups, drift_into, drift_within
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.indecision.deciding import Decider
from fifa_dash.features.indecision.fitting import fit_indecision
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.indecision.thresholds import Thresholds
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
    of_the_entities,
    overall_bias,
    smallest_detectable,
)
from fifa_dash.groups.regions.shapes import Definition, Recogniser, Shape
from fifa_dash.groups.validation.selections import AlphaSpending, Choice, is_on_inputs
from fifa_dash.io.files import RawTable
from fifa_dash.mapper.layout import Layout
from fifa_dash.partitions.drift import DriftTotals
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.whole import Whole, write_rows
from fifa_dash.render.result import Result

#: Above this many rows the search works on samples, and a note says so.
MOST_UNSAMPLED = 100_000
SAMPLED = (
    "The search was guided by samples of about 60,000 rows, which keep rare errors. "
    "Each group's rows, its figures and its verdict come from every analysed row."
)


class Analysis:
    """The graph of a model's errors, the groups found in it, and those that the user has named."""

    def __init__(
        self,
        discovery: Discovery,
        my_groups: MyGroups,
        store: Store | None = None,
        whole: Whole | None = None,
    ) -> None:
        self.discovery, self.method, self.graph = discovery, discovery.method, discovery.graph
        #: The groups that the user has named, by name.
        self.my_groups = my_groups
        self.shared = shared = my_groups.shared
        self.dataset: Dataset = shared.context.dataset
        self.split = shared.context.split
        found = discovery.findings
        #: The groups that held on held-out rows, the most excess loss first. They share no rows.
        self.groups = listed("Group ", (each for each in found if each.is_confirmed), shared)
        #: Found but not confirmed. Each one's `verdict` says why.
        self.candidates = listed("Candidate ", (f for f in found if not f.is_confirmed), shared)
        #: Stretches of time with raised loss that no group explains.
        self.episodes = listed("Episode ", discovery.episodes, shared)
        #: The partitioned table of which the analysed one is a sample.
        self.whole = whole
        self._store = store or Store()
        self._maps: dict[str, RowMap] = {}

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        progress: Progress = silent,
        method: Method | None = None,
        earlier: Analysis | None = None,
    ) -> Analysis:
        """Search a dataset. It takes over the named groups and the settings of an `earlier` one."""
        if earlier:
            dataset = replace(dataset, notes=(*changes(earlier.dataset, dataset), *dataset.notes))
        if dataset.size > MOST_UNSAMPLED:
            dataset = replace(dataset, notes=(*dataset.notes, SAMPLED))
        context = search_context(dataset, method := method or Method())
        discovery, shared = discover(context, method, progress), SharedContext.of(context)
        if earlier is None:
            return cls(discovery, MyGroups(shared))
        whole = None
        if earlier.whole and dataset.frame.has_the_table_of(earlier.dataset.frame):
            whole = replace(earlier.whole, dataset=dataset, sums={}, notes=[])
        named = carry_over(earlier.my_groups, discovery, shared)
        return cls(discovery, named, earlier.store.carried(earlier.dataset, dataset), whole)

    @property
    def store(self) -> Store:
        """The settings and results of its features."""
        return self._store

    @property
    def title(self) -> str:
        return self.dataset.frame.title

    @property
    def detail(self) -> str:
        return self.method.detail

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords with which `analyze` gives this result again."""
        return self.dataset.settled.keywords() | self.method.keywords()

    def rebuild(self, progress: Progress = silent, **settings: Any) -> Analysis:
        """Another graph of the same table, which shares the named groups and the selection.

        It takes `recipe`, `detail`, `lenses`, `metric`, `cover` and `clusterer`. Those left out
        stay as they are, and None stands for the recipe's own.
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
        """The same table and held-out rows, at "coarse", "medium" or "fine" detail."""
        return self.rebuild(detail=detail)

    def copy(self) -> Analysis:
        """The same findings, with named groups and a selection of its own."""
        shared = replace(self.shared, turns=AlphaSpending(self.shared.turns.keys))
        return self.with_groups(
            MyGroups(shared, (g.copy(shared=shared) for g in self.my_groups.values()))
        )

    def with_groups(self, groups: MyGroups) -> Analysis:
        return Analysis(self.discovery, groups, self.store.copy(), self.whole)

    @cached_property
    def bias(self) -> Bias | None:
        """A regression's overall bias, if it has one. It is a finding apart from the groups."""
        return overall_bias(self.dataset.outcome, self.split, self.discovery.ungrouped)

    @cached_property
    def unanswered(self) -> Unanswered | None:
        """The rows that have a truth and no prediction, and where they gather."""
        return Unanswered.of(self.dataset, self.method)

    @cached_property
    def detectable(self) -> Detectable:
        """The smallest effect that this many rows could have shown."""
        return smallest_detectable(self.shared.context)

    @property
    def questions(self) -> tuple[str, ...]:
        """About inputs that may have been recorded after the outcome."""
        return tuple(self.dataset.questions.values())

    @property
    def roles(self) -> Roles:
        return self.dataset.roles

    @property
    def task(self) -> str:
        return self.dataset.outcome.task

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed, left out or passed over."""
        return self.whole.beside(self.dataset.notes) if self.whole else self.dataset.notes

    @property
    def held_out(self) -> np.ndarray:
        """The positions in the table of the rows that judge the groups."""
        return self.dataset.positions[self.split.held_out]

    @property
    def statement(self) -> str:
        """The result in a few sentences."""
        return statement_of(self)

    @cached_property
    def entity_effects(self) -> list[str]:
        """A sentence for each kind of entity by which the error differs, outside the groups."""
        outcome, ungrouped = self.dataset.outcome, self.discovery.ungrouped
        sentences = (of_the_entities(outcome, each, ungrouped) for each in self.dataset.entities)
        return list(filter(None, sentences))

    @property
    def layout(self) -> Layout:
        """Where the graph's nodes are drawn."""
        return self.discovery.layout

    def summary(self, *, candidates: bool = False) -> pd.DataFrame:
        """One line per confirmed group, or else per candidate."""
        return summary(self.candidates if candidates else self.groups)

    @property
    def by_name(self) -> dict[str, Group]:
        """Every group that has a name, the user's own last."""
        found = with_children(self.groups + self.episodes + self.candidates)
        return {**{group.name: group for group in found}, **self.my_groups}

    def mark(self, group: Group) -> str:
        """Its sign in lists and pictures: 1 for Group 1, E1, C1, and M1 for the first named one."""
        if group.name in self.my_groups:
            return f"M{list(self.my_groups).index(group.name) + 1}"
        label, _, number = group.name.partition(" ")
        return number if label == "Group" else label[0] + number.strip("()")

    def select(self, rows: ArrayLike, *, judge: bool = True) -> Group:
        """Make a group from positions in the table, or from a mask over it, as a lasso does.

        Set `judge=False` if the rows were picked by eye from held-out errors.
        """
        members = as_mask(rows, self.dataset.frame)[self.dataset.positions]
        if not members.any():
            raise InputError("The selection holds no row with a truth and a prediction.")
        return Group(SELECTION, Choice(members, is_blind=judge), self.shared)

    def where(self, *conditions: Sequence[Any] | Criterion, judge: bool = True) -> Group:
        """Make a group of the rows that meet every condition, such as ("grade", "is", "A4")."""
        if not conditions:
            raise InputError("Give at least one condition, such as ('grade', 'is', 'A4').")
        shape, decimal = Shape(), decimal_of(self.dataset.frame, self.dataset.setup)
        for criterion in map(Criterion.of, conditions):
            variable = self.dataset.variable(criterion.column, "a condition")
            shape &= Shape((criterion.checked(variable, decimal),))
        choice = Choice(shape.contains(self.dataset), Recogniser(shape), is_blind=judge)
        return Group(SELECTION, choice, self.shared)

    @property
    def selection(self) -> Group | None:
        """What is selected in the dashboard of `show`. Setting it selects there."""
        return self.my_groups.selection

    @selection.setter
    def selection(self, chosen: Group | str | ArrayLike | None) -> None:
        if chosen is not None:
            chosen = self.named(chosen) if isinstance(chosen, Group | str) else self.select(chosen)
        self.my_groups.selection = chosen

    def rows(self, group: Group | str | None = None) -> pd.DataFrame:
        """The analysed rows, or a group's, with their original values, error and groups."""
        members = np.ones(self.dataset.size, bool) if group is None else self.named(group).members
        groups = {each.name: each.members for each in self.reported}
        return Rows(self.dataset).frame(np.flatnonzero(members), groups)

    def tsne(self, space: str | None = None) -> pd.DataFrame:
        """Each row's place in a t-SNE of its "inputs", its "embeddings" or the "graph"'s space."""
        rows = self.row_map(space or spaces(self.dataset)[0])
        places = pd.DataFrame(rows.places, positions_index(self.dataset.positions), ["x", "y"])
        return places.assign(in_sample=mask_of(rows.sample, self.dataset.size))

    def row_map(self, space: str, progress: Progress = silent) -> RowMap:
        check_choice("space", space, spaces(self.dataset))
        if space not in self._maps:
            points = points_in(space, self.dataset, self.graph)
            self._maps[space] = replace(map_rows(points, progress), space=space)
        return self._maps[space]

    def first_map(self, progress: Progress = silent) -> RowMap:
        return self.row_map(spaces(self.dataset)[0], progress)

    def correction(
        self,
        layer: str | None = None,
        *,
        accuracy: float | None = None,
        progress: Progress = silent,
    ) -> Correction:
        """Correct the model in its confirmed groups and in yours, and score that on unseen rows.

        The `layer` is "local", a small model per group, or "paper", as published. It follows the
        recipe, unless one was chosen in the dashboard. The paper's layer corrects a classifier in
        the groups below `accuracy`: at first that of all rows, and then the one given last.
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

        What is left out stays as in the thresholds that were kept, or is chosen and noted.

        Parameters
        ----------
        catch_all, percentile
            A true class that the model was not trained on. Each threshold is that percentile,
            by default 30, of the confidence with which its rows are taken for the class.
        precision
            Or else the share of the decided rows that is to be right, in every class.
        groups
            Confirmed groups whose rows are always undecided. True takes all that were found.
        """
        chosen = self.groups if groups is True else several(groups or ())
        definitions = {each.name: self._failure_mode(each) for each in map(self.named, chosen)}
        progress("Setting the thresholds")
        return fit_indecision(
            self.shared.context,
            self.store.settings(Thresholds),
            catch_all,
            percentile,
            precision,
            None if groups is None else definitions,
            self.first_map,
        )

    @property
    def decider(self) -> Decider | None:
        """The thresholds that were kept, for a new table."""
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
        """Find the pure patterns of a class, or of the model's errors, and try them on other rows.

        Parameters
        ----------
        target, positive
            "truth" sets a class, by default the rarest, against the others. "errors" sets the
            model's wrong rows against its right ones.
        granularity
            The bins per numeric column, or "values" to take each value as a category. By default
            a column with up to 12 values keeps them, and any other gets 5 bins.
        split
            The rows that are tested: those "held out", or the later ones of "1:9" to "9:1".
        """
        held = self.shared.context.split
        return Patterns.of(self.dataset, held, progress, target, positive, granularity, split)

    def suspects(
        self,
        most: int | None = None,
        *,
        granularity: int | str | None = None,
        progress: Progress = silent,
    ) -> Suspects:
        """Rank the rows whose true class may be wrong. It lists `most`, or the clear suspects."""
        return Suspects.of(self.dataset, self.shared.context.split, progress, most, granularity)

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
        """Set later rows, or a new table, against a reference period, and sound the alarm.

        Parameters
        ----------
        reference
            A condition such as `("year", "is", 2011)`, a group, positions or a mask. By default
            it is the first quarter of the rows; against a new table, all of them.
        period
            "hour", "day", "week", "month", "year", a length such as "8h", a number of rows, or a
            column that names each row's batch. By default a day, if that holds rows enough.
        timezone
            Whose midnight ends a day, for times that have a zone.
        factor, times, measure
            The alarm rings when the "rmse", or else the "mae", is above `factor` (2) times the
            reference error `times` (3) periods running. A classifier has its error rate.
        reference_error
            In place of the error on the reference, as when the model was trained on that.
        """
        watch = (self.store.settings(DriftSettings) or DriftSettings()).changed(
            reference=None if reference is None else self._reference(reference),
            period=period,
            timezone=timezone,
            factor=factor,
            times=times,
            measure=measure,
            reference_error=reference_error,
        )
        progress("Looking for drift")
        return self.drift_under(watch, new_table, embeddings=embeddings, images=images)

    def drift_under(
        self, watch: DriftSettings, new_table: Table | RawTable | None = None, **beside: Any
    ) -> Drift:
        context, groups = self.shared.context, self._known_groups()
        if new_table is not None:
            return drift_into(context, groups, watch, new_table, **beside)
        drift = drift_within(context, groups, watch)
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
        """Replay the rows after the reference, updating a network in three ways.

        Parameters
        ----------
        model
            A fitted scikit-learn MLP, alone or in a pipeline. It is never changed. Without one,
            a stand-in is trained on the reference.
        batches
            The batch sizes to try, in periods. An update learns from the latest two batches.
        when
            "alarm" updates when that rings, and the ensemble after every batch from then on.
            "batch" updates all of them after every batch.
        settings
            As for `drift`.
        """
        from fifa_dash.storage.pickles import pickle_updated_models_as_records

        pickle_updated_models_as_records()
        drift = self.drift(None, **settings)
        return compare_updates(drift, model, batches, when, self.method.random_state, progress)

    def training_data(self, *, progress: Progress = silent, **settings: Any) -> TrainingData:
        """As `select_training_data`, on this table and its inputs."""
        kept = self.store.settings(SelectionSettings) or SelectionSettings()
        return self.training_data_under(kept.changed(**settings), progress)

    def training_data_under(
        self, plan: SelectionSettings, progress: Progress = silent
    ) -> TrainingData:
        dataset = self.dataset
        inputs = plan.inputs or dataset.roles.inputs
        found = TrainingData.of(
            dataset.frame, dataset.settled, replace(plan, inputs=inputs), Analysis.of, progress
        )
        return replace(found, plan=replace(found.plan, inputs=plan.inputs))

    def totals(self) -> pd.DataFrame:
        """A line per confirmed or named group and one for all rows, over every partition."""
        return self._whole().totals(self._definitions())

    def drift_totals(self, new_table: Any = None, **settings: Any) -> DriftTotals:
        """Each variable's PSI, and the alarm, over every partition.

        `new_table` is a Dask DataFrame or a folder of Parquet files. The settings are `drift`'s.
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

        `table` is a Dask DataFrame or a folder of Parquet files; by default the analysed one.
        Kept thresholds go with a correction. It gives sentences on what was done, and on what
        in the table could not be used.
        """
        correcting = (correction.corrector if correction else None, self.decider)
        work = (self.dataset, self._definitions(), correcting, folder)
        if table is None:
            return write_rows(self._whole().partitions, *work)
        partitions = Partitions.of(table, self.dataset.setup.decimal)
        return write_rows(partitions, *work) + partitions.notes

    def told_totals(self, groups: Iterable[Group] | None = None) -> dict[str, str]:
        """A sentence by group's name. There is none for a table that was analysed whole."""
        return self.whole.sentences(self._definitions(groups)) if self.whole else {}

    def keep(self, result: Result) -> None:
        """Have the report and the dashboard show it, and later calls start from its settings."""
        if not (isinstance(result, Result) and result.is_of(self.dataset)):
            raise InputError("Give a result of this analysis, such as that of its drift().")
        self.store.keep(result)

    @property
    def reported(self) -> list[Group]:
        """What a report tells of, unless it is given other groups."""
        return [*self.groups, *self.episodes, *self.my_groups.values()]

    def report(
        self,
        path: PathLike,
        groups: Group | str | Iterable[Group | str] | None = None,
        progress: Progress = silent,
    ) -> None:
        """Write .html, .xlsx, .csv (the rows), or .png or .graphml (the graph), by the ending."""
        from fifa_dash.analysis.report.export import export

        chosen = None if groups is None else list(map(self.named, several(groups)))
        export(self, path, chosen, progress)

    def save(self, path: PathLike) -> Path | None:
        """Write the table, the graph, the groups and any correction to a file for `load`.

        If the file has named groups or notes that this analysis never had, it is first copied
        beside itself, and the path of that copy is returned.
        """
        from fifa_dash.analysis.saving import save, set_aside

        earlier = set_aside(file := check_output_path(path, [".fifa"]), self.my_groups.ever)
        save(self, file)
        return earlier

    def show(self, *, port: int | None = None, browser: bool = True) -> None:
        """Open the dashboard: inline in a notebook, otherwise in a browser until Ctrl-C."""
        from fifa_dash.dashboard.serving import show

        show(self, port=port, browser=browser)

    def named(self, given: object) -> Group:
        """The group of that name or number."""
        if isinstance(given, Group) and given.shared.context is self.shared.context:
            return given
        if not isinstance(given := str(given) if type(given) is int else given, str):
            raise InputError("Give a group of this analysis, or its name.")
        known = {name.casefold(): group for name, group in self.by_name.items()}
        if (group := known.get(given.casefold()) or known.get(f"group {given}")) is None:
            listing = formatting.names(self.by_name, most=20) or "none"
            raise InputError(f"There is no group {given!r}. The groups are: {listing}.")
        return group

    def _reference(self, given: Any) -> Mask:
        dataset = self.dataset
        if isinstance(given, str) and given in self.my_groups:
            given = self.my_groups[given]
        if isinstance(given, Group):
            if given.shared.context is not self.shared.context:
                raise InputError("Give a group of this analysis as the reference.")
            return mask_of(given.rows, dataset.table_size)
        is_list = isinstance(given, tuple | list) and len(given)
        if is_list and isinstance(given[0], str | tuple | list):
            met = self.where(*([given] if isinstance(given[0], str) else given))
            return mask_of(met.rows, dataset.table_size)
        if isinstance(given, str | slice):
            raise InputError(
                "Give the reference as a condition such as ('time', '<', '2025-03-01'), a group, "
                f"row positions or a mask; got {given!r}."
            )
        return as_mask(given, dataset.frame)

    def _known_groups(self) -> Groups:
        """Those that inputs tell. One picked by its errors or its time would explain itself."""
        context = self.shared.context
        return {
            group.name: definition
            for group in (*self.groups, *self.my_groups.values())
            if group.size
            and (definition := group.definition)
            and is_on_inputs(definition, context)
            and group.choice.is_blind
        }

    def _failure_mode(self, group: Group) -> Definition:
        definition = group.definition if group.size else None
        if not (definition and is_on_inputs(definition, self.shared.context)):
            raise InputError(f"No inputs tell {group.name}, so it cannot be found in new rows.")
        if not group.verdict.is_confirmed:
            raise InputError(f"{group.name} is not confirmed, so it cannot be left undecided.")
        return definition

    def _definitions(self, groups: Iterable[Group] | None = None) -> dict[str, Definition]:
        chosen = (*self.groups, *self.my_groups.values()) if groups is None else groups
        return {each.name: each.definition for each in chosen if each.size and each.definition}

    def _whole(self) -> Whole:
        if self.whole is None:
            raise InputError("This is for an analysis of a Dask DataFrame or a folder.")
        return self.whole

    def __repr__(self) -> str:
        return f"<Analysis of {self.dataset.size:,} rows. {self.statement}>"
