"""Export an analysis as HTML, a workbook or CSV, or its graph as PNG or GraphML."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import subsample, union
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.writing import PathLike, atomic_write, check_output_path, is_one_of
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group, summary
from fifa_dash.data.setup import EVERY_COLUMN
from fifa_dash.explain import gallery
from fifa_dash.explain.comparison import shift_in_words
from fifa_dash.explain.rows import RowTable, cell_text
from fifa_dash.explain.saliency import LARGE_IMAGES, Saliency
from fifa_dash.explain.tiles import Tile, png_data_uri
from fifa_dash.features import FEATURES, Feature
from fifa_dash.io.grid import unique_names
from fifa_dash.io.table_writers import check_fits_sheet, write_sheets, write_table
from fifa_dash.render import theme
from fifa_dash.render.blocks import Section
from fifa_dash.render.figures import colouring
from fifa_dash.render.figures.drawing import Drawing, picture, thumbnail
from fifa_dash.render.result import Result, write_page

CAUTION = "Groups show where the model fails, not why: a rule is an association, and no cause."
#: How much the HTML report shows of each group.
KS_ROWS, PLOTTED_VARIABLES, EXAMPLE_ROWS, EXAMPLE_IMAGES, EXAMPLE_MAPS = 8, 4, 5, 8, 4
_GRAPHML_TYPES = {int: "int", float: "double", str: "string"}


@dataclass(frozen=True, eq=False)
class Report:
    """The content of an export, whatever its format."""

    analysis: Analysis
    #: The groups that the user asked for, or None for the whole analysis.
    chosen: list[Group] | None
    progress: Progress

    @cached_property
    def groups(self) -> list[Group]:
        if self.chosen is None:
            return self.analysis.reported
        groups = list({id(group): group for group in self.chosen}.values())
        # Unnamed selections are all called "Selection".
        names = unique_names(group.name for group in groups)
        return [g if g.name == n else g.copy(name=n) for g, n in zip(groups, names, strict=True)]

    @cached_property
    def results(self) -> list[Result]:
        """The features' results. They concern all groups, so a report on some has none."""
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
        """The results' sections without repeats, as a result includes those of its base."""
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
        """Return the rows of the groups, each once."""
        groups = {group.name: group.members for group in self.groups}
        rows = np.flatnonzero(union(groups.values(), self.analysis.dataset.size))
        return RowTable(self.analysis.dataset).frame(rows, groups)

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
        sentences += [f"{name}. {s}." for name, s in analysis.describe_totals(self.groups).items()]
        if self.chosen is not None:
            covered = formatting.listing(group.name for group in self.groups)
            sentences.append(f"This report covers only {covered or 'no group'}.")
        return sentences

    def settings(self) -> dict[str, str]:
        """Return every setting in words."""
        analysis, dataset = self.analysis, self.analysis.dataset
        roles, setup, outcome = dataset.roles, dataset.setup, dataset.outcome
        embedded, inputs = dataset.frame.embedded, dataset.own_inputs
        if embedded:
            noun = "principal component" if dataset.components else "embedding"
            inputs = [*inputs, formatting.count(len(embedded), noun)]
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
        """Return the Python code that reproduces the findings."""
        frame, settings = self.analysis.dataset.frame, self.analysis.settings
        files = [file.name for file in frame.files]
        lines = [repr(files if len(files) > 1 else files[0]) if files else "table"]
        projection = frame.embeddings.projection if frame.embeddings else None
        if projection and projection.origin == "given":
            lines.append("embeddings=embeddings")
        if frame.images:
            columns = frame.images.columns
            lines.append(f"images={columns[0]!r}" if len(columns) == 1 else "images=images")
        if projection and projection.origin == "model":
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


@dataclass(frozen=True, eq=False)
class _GroupSection:
    """What the HTML report shows of a group, and of the named groups with the same rows."""

    report: Report
    groups: list[Group]

    @property
    def name(self) -> str:
        return ": ".join(group.name for group in self.groups)

    @property
    def before(self) -> str:
        return next((str(group.before) for group in self.groups if group.before), "")

    @property
    def _named(self) -> Group:
        """The group under the user's name for it, if there is one."""
        return self.groups[:2][-1]

    @cached_property
    def differences(self) -> pd.DataFrame:
        self.report.progress(f"Describing {self.groups[0].name}")
        return self.groups[0].compare().head(KS_ROWS)

    def thumbnail(self) -> str:
        drawing = self.report.drawing(self.groups[:1])
        return png_data_uri(thumbnail(drawing, self.report.colouring)) if drawing.regions else ""

    def plots(self) -> list[go.Figure]:
        variables = self.differences["variable"].head(PLOTTED_VARIABLES)
        return [*map(self._named.plot, variables), *self._named.error_plots().values()]

    def examples(self) -> tuple[list[str], np.ndarray]:
        """Return titles and rows from the worst to the best. The worst alone would mislead."""
        rows = RowTable(self.report.analysis.dataset)
        ordered = rows.ordered(self._named.members)
        ranks = np.unique(np.linspace(0, len(ordered) - 1, EXAMPLE_ROWS).round().astype(int))
        leading = self.differences["variable"].head(2)
        columns = [*rows.columns[: rows.columns.index(rows.groups)], *leading]
        cells = rows.frame(ordered[ranks], {})[columns].map(cell_text)
        return list(map(rows.title, columns)), cells.to_numpy()

    def tiles(self) -> list[Tile]:
        dataset, members = self.report.analysis.dataset, self._named.members
        means = gallery.mean_tiles(dataset, [members, ~members], [self._named.name, "Rest"])
        rows = subsample(np.flatnonzero(members), EXAMPLE_IMAGES)
        return means + gallery.row_tiles(dataset, rows)

    def saliency(self) -> tuple[list[Saliency], str]:
        """Return the maps and any warning, such as why the model cannot give maps."""
        group, progress = self._named, self.report.progress
        frame, explainer = self.report.analysis.dataset.frame, group.shared.explainer
        maps = group.own_saliency(most=explainer.default_count) if frame.maps else []
        # A large image takes seconds, and a report has many groups.
        most = (
            explainer.default_count if explainer.default_count > LARGE_IMAGES else 2 * EXAMPLE_MAPS
        )
        try:
            if frame.network:
                maps += group.class_saliency(most=most, progress=progress)
                if explainer.has_neurons:
                    maps += group.neuron_saliency(most=most, progress=progress)
        except InputError as error:
            return maps, str(error)
        return maps, next((each.caution for each in maps if each.caution), "")


def write_html(report: Report, stream: BinaryIO) -> None:
    sections: list[_GroupSection] = []
    for group in report.groups:
        same = (s for s in sections if np.array_equal(s.groups[0].members, group.members))
        if group.size and (section := next(same, None)):
            section.groups.append(group)
        else:
            sections.append(_GroupSection(report, [group]))
    drawing, results = report.drawing(each.groups[0] for each in sections), report.sections
    write_page(
        "analysis.html",
        stream,
        has_charts=bool(sections or results),
        heading="Where the model fails",
        title=report.analysis.title,
        results=results,
        report=report,
        sections=sections,
        graph=png_data_uri(picture(drawing, report.colouring)),
        caution=CAUTION,
        example_maps=EXAMPLE_MAPS,
        version=version("fifa-dash"),
        formatting=formatting,
        shift=shift_in_words,
    )


def write_csv(report: Report, stream: BinaryIO) -> None:
    write_table(report.rows(), stream)


def write_xlsx(report: Report, stream: BinaryIO) -> None:
    rows, analysis = check_fits_sheet(report.rows()), report.analysis
    about = [*report.sentences(), *analysis.questions, CAUTION]
    about += [each.statement for each in report.results]
    notes = [("Note", note) for note in analysis.notes]
    settings = [*report.settings().items(), *notes, ("Python", report.code())]
    sheets = {
        "Summary": pd.DataFrame({analysis.title: about}),
        "Groups": _groups_sheet(report.groups),
        "Differences": _differences_sheet(report.groups),
        **report.sheets,
        "Rows": rows,
        "Settings": pd.DataFrame(settings, columns=["setting", "value"]),
    }
    write_sheets(sheets, stream, report.progress)


def _groups_sheet(groups: list[Group]) -> pd.DataFrame:
    table = summary(groups)
    table.insert(1, "finding", [group.headline for group in groups])
    table.insert(3, "note", [group.note for group in groups])
    table["evidence"] = [group.verdict.reason for group in groups]
    if any(group.before for group in groups):
        table["before"] = [str(group.before or "") for group in groups]
    return table


def _differences_sheet(groups: list[Group]) -> pd.DataFrame:
    if tables := {group.name: group.compare() for group in groups if group.has_rest}:
        return pd.concat(tables, names=["group"]).reset_index("group")
    return pd.DataFrame(columns=["group"])


def write_png(report: Report, stream: BinaryIO) -> None:
    stream.write(picture(report.drawing(report.groups), report.colouring))


def write_graphml(report: Report, stream: BinaryIO) -> None:
    graph, outcome = report.analysis.graph, report.analysis.dataset.outcome
    regions = {group.name: set(graph.nodes_of(group.members)) for group in report.groups}
    x, y = report.drawing([]).centres.round(1).T
    nodes = {
        "rows": graph.sizes,
        "error": outcome.mean_error(graph.grouping),
        "loss": outcome.mean_loss(graph.grouping),
        "colour": report.colouring.colours,
        "x": x,
        "y": y,
        "groups": [
            "; ".join(name for name, region in regions.items() if node in region)
            for node in range(len(x))
        ],
    }
    shared = (graph.members @ graph.members.T)[*graph.links.T] if len(graph.links) else []
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    body = Element("graph", edgedefault="undirected")
    _add_elements(root, body, "node", [{"id": f"n{node}"} for node in range(len(x))], nodes)
    ends = [{"source": f"n{one}", "target": f"n{other}"} for one, other in graph.edges]
    _add_elements(root, body, "edge", ends, {"shared_rows": np.asarray(shared, int)})
    root.append(body)
    indent(root)
    ElementTree(root).write(stream, "utf-8", xml_declaration=True)


def _add_elements(
    root: Element, body: Element, tag: str, items: list[dict[str, str]], columns: dict[str, Any]
) -> None:
    elements = [SubElement(body, tag, item) for item in items]
    for name, column in columns.items() if elements else ():
        values = np.asarray(column).tolist()
        kind = _GRAPHML_TYPES[type(values[0])]
        SubElement(root, "key", {"id": name, "for": tag, "attr.name": name, "attr.type": kind})
        for element, value in zip(elements, values, strict=True):
            SubElement(element, "data", key=name).text = str(value)


WRITERS = {
    ".html": write_html,
    ".xlsx": write_xlsx,
    ".csv": write_csv,
    ".png": write_png,
    ".graphml": write_graphml,
}


def export(
    analysis: Analysis, path: PathLike, groups: list[Group] | None, progress: Progress
) -> None:
    file = check_output_path(path, list(WRITERS))
    earlier = (Path(name) for table in analysis.shared.past for name in table.files)
    if is_one_of(file, [*analysis.dataset.frame.files, *earlier]):
        raise InputError(f"{path} is a table that was analysed. Choose another name.")
    with atomic_write(file) as stream:
        WRITERS[file.suffix.lower()](Report(analysis, groups, progress), stream)
