"""What an export tells, whatever its format."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import union
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group
from fifa_dash.data.setup import EVERY_COLUMN
from fifa_dash.explain.rows import Rows
from fifa_dash.features import FEATURES, Feature
from fifa_dash.io.grid import unique_names
from fifa_dash.render import theme
from fifa_dash.render.blocks import Section
from fifa_dash.render.figures import colouring
from fifa_dash.render.figures.drawing import Drawing
from fifa_dash.render.result import Result

CAUTION = "Groups show where the model fails, not why: a rule is an association, and no cause."


@dataclass(frozen=True, eq=False)
class Contents:
    analysis: Analysis
    chosen: list[Group] | None
    progress: Progress

    @cached_property
    def groups(self) -> list[Group]:
        if self.chosen is None:
            return self.analysis.reported
        groups = list({id(group): group for group in self.chosen}.values())
        # Several selections all have one name.
        names = unique_names(group.name for group in groups)
        return [g if g.name == n else g.copy(name=n) for g, n in zip(groups, names, strict=True)]

    @cached_property
    def results(self) -> list[Result]:
        """They are of the whole analysis, so a report on some groups has none."""
        return [] if self.chosen is not None else [r for f in FEATURES for r in self._results_of(f)]

    def _results_of(self, feature: Feature) -> list[Result]:
        store = self.analysis.store
        kept, is_configured = store.results_of(feature), store.has_settings(feature)
        if not (feature.is_always_reported or (is_configured and not kept)):
            return kept
        try:
            result = getattr(self.analysis, feature.method)(progress=self.progress)
        except InputError:  # The feature does not apply to this table.
            return []
        return [result] if is_configured or result.is_notable else []

    @property
    def sections(self) -> list[Section]:
        """Each once, since a result repeats the sections of the one that it builds on."""
        sections: dict[str, Section] = {}
        for section in (each for result in self.results for each in result.sections()):
            sections.setdefault(section.name, section)
        return list(sections.values())

    @property
    def sheets(self) -> dict[str, pd.DataFrame]:
        sheets: dict[str, pd.DataFrame] = {}
        for result in self.results:
            sheets |= {name: each for name, each in result.sheets().items() if name not in sheets}
        return sheets

    @cached_property
    def colouring(self) -> colouring.Colouring:
        return colouring.by_error(self.analysis.graph, self.analysis.dataset.outcome, theme.LIGHT)

    def drawing(self, groups: Iterable[Group]) -> Drawing:
        analysis = self.analysis
        regions = {analysis.mark(g): analysis.graph.nodes_of(g.members) for g in groups}
        return Drawing.of(analysis.layout, {m: nodes for m, nodes in regions.items() if len(nodes)})

    def rows(self) -> pd.DataFrame:
        """The rows of the groups, each once."""
        groups = {group.name: group.members for group in self.groups}
        rows = np.flatnonzero(union(groups.values(), self.analysis.dataset.size))
        return Rows(self.analysis.dataset).frame(rows, groups)

    def sentences(self) -> list[str]:
        analysis, dataset = self.analysis, self.analysis.dataset
        outcome = dataset.outcome
        measures = (f"the {name} is {value}" for name, value in outcome.summary().items())
        overall = (
            f"Over {formatting.count(dataset.size, 'prediction')} of "
            f"{outcome.variable.readable!r}, {formatting.listing(measures)}."
        )
        if (whole := analysis.whole) and whole.sampling:
            overall = f"This report is of {whole.sampling}. {overall}"
        if outcome.signed:
            overall += f" Error is {outcome.error_meaning}."
        sentences = [overall, analysis.statement]
        sentences += [
            f"{name}. {told}." for name, told in analysis.told_totals(self.groups).items()
        ]
        if self.chosen is not None:
            covered = formatting.listing(group.name for group in self.groups)
            sentences.append(f"This report covers only {covered or 'no group'}.")
        return sentences

    def settings(self) -> dict[str, str]:
        """All that was decided, in words."""
        analysis, dataset = self.analysis, self.analysis.dataset
        roles, setup, outcome = dataset.roles, dataset.setup, dataset.outcome
        embedded, inputs = dataset.frame.embedded, dataset.own_inputs
        noun = "principal component" if dataset.components else "embedding"
        inputs += [formatting.count(len(embedded), noun)] * bool(embedded)
        words = {
            "Table": analysis.title,
            "Sheet": ", ".join(filter(None, setup.sheet)),
            "Joined on": dataset.frame.key if dataset.frame.is_joined else None,
            "Rows": f"{dataset.size:,} of {dataset.table_size:,} analysed, "
            f"{len(analysis.held_out):,} of them held out",
            "Rows left out": "; ".join(map(str, setup.leave_out)),
            "Truth": roles.truth,
            "Prediction": roles.prediction,
            "Probabilities": ", ".join(roles.probabilities),
            "Id": roles.id,
            "Entity": roles.entity,
            "Time": roles.time,
            "Inputs": ", ".join(inputs),
            "Context": ", ".join(roles.context),
            "Ignored": ", ".join(setup.ignore),
            "Placeholders read as gaps": "; ".join(
                f"{', '.join(marks)} in {'every column' if name == EVERY_COLUMN else name}"
                for name, marks in setup.gaps.items()
            ),
            "Types": _pairs(setup.types),
            "Names": _pairs(setup.names),
            "Units": _pairs(setup.units),
            "Loss": outcome.loss_name,
            "Method": ", ".join(f"{k} {_code(v)}" for k, v in analysis.method.keywords().items()),
        }
        return {name: text for name, text in words.items() if text}

    def code(self) -> str:
        """The Python that gives the findings again."""
        frame, settings = self.analysis.dataset.frame, self.analysis.settings
        files = [file.name for file in frame.files]
        lines = [repr(files if len(files) > 1 else files[0]) if files else "table"]
        projection = frame.embeddings.projection if frame.embeddings else None
        origin, columns = projection and projection.origin, frame.images and frame.images.columns
        lines += ["embeddings=embeddings"] * (origin == "given")
        lines += [
            f"images={columns[0]!r}" if columns and len(columns) == 1 else "images=images"
        ] * bool(frame.images)
        if projection and origin == "model":
            lines += ["model=model", f"layers={list(projection.layers)!r}"]
        if (whole := self.analysis.whole) and whole.sampling:
            lines.append(f"sample={whole.asked}")
        lines += [f"{name}={_code(value)}" for name, value in settings.items()]
        arguments = "".join(f"    {line},\n" for line in lines)
        imported = "Cover, analyze" if "cover" in settings else "analyze"
        return f"from fifa_dash import {imported}\n\nanalysis = analyze(\n{arguments})"


def _pairs(settings: dict[str, str]) -> str:
    return "; ".join(f"{name}: {text}" for name, text in settings.items())


def _code(value: Any) -> str:
    if isinstance(value, list | tuple):
        inner = ", ".join(map(_code, value))
        return f"[{inner}]" if isinstance(value, list) or len(value) == 1 else f"({inner})"
    return "your_array" if isinstance(value, np.ndarray | pd.Series) else repr(value)
