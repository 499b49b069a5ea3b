"""The part of an `Analysis` that tells when not to trust a classifier, and why a row went wrong."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.analysis.store import Kept
from fifa_dash.data.criteria import several
from fifa_dash.data.dataset import Dataset
from fifa_dash.explain.tsne import RowMap, spaces
from fifa_dash.features.indecision.deciding import Decider
from fifa_dash.features.indecision.fitting import fit_indecision
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.labels.result import Suspects
from fifa_dash.features.patterns.result import Patterns
from fifa_dash.features.patterns.validation import HELD_OUT
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.groups.validation.selections import is_on_inputs


class OfClassifiers(ABC):
    dataset: Dataset
    shared: SharedContext
    groups: list[Group]
    kept: Kept

    def indecision(
        self,
        *,
        catch_all: object = None,
        percentile: float | None = None,
        precision: float | None = None,
        groups: bool | Group | str | Iterable[Group | str] | None = None,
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
        definitions = {each.name: self.failure_mode(each) for each in map(self.named, chosen)}
        return fit_indecision(
            self.shared.context,
            self.kept.thresholds,
            catch_all,
            percentile,
            precision,
            None if groups is None else definitions,
            self.first_map,
        )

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

    @property
    def decider(self) -> Decider | None:
        """The thresholds that were kept, for a new table."""
        return Decider.of(self.kept.thresholds, self.dataset) if self.kept.thresholds else None

    def failure_mode(self, group: Group) -> Definition:
        definition = group.definition if group.size else None
        if not (definition and is_on_inputs(definition, self.shared.context)):
            raise InputError(f"No inputs tell {group.name}, so it cannot be found in new rows.")
        if not group.verdict.is_confirmed:
            raise InputError(f"{group.name} is not confirmed, so it cannot be left undecided.")
        return definition

    def first_map(self, progress: Progress = silent) -> RowMap:
        return self.row_map(spaces(self.dataset)[0], progress)

    @abstractmethod
    def row_map(self, space: str, progress: Progress = silent) -> RowMap: ...

    @abstractmethod
    def named(self, given: object) -> Group: ...
