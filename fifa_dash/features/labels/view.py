"""`Suspects` in words and a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from fifa_dash._utils.formatting import count, percent
from fifa_dash.render.blocks import Block, Grid, Paragraph, notes_of

if TYPE_CHECKING:
    from fifa_dash.features.labels.result import Suspects

MOST_LINES = 50
CAUTION = (
    "A suspect may also be a rare case that is labelled rightly, or one that the model fails on. "
    "Check each against its source."
)
BACKING = (
    "Each pair is for the likelier class, then the label. Backing sums the training rows "
    "of every pure pattern that the row holds. It was no training row itself. "
    "Neighbours are its 20 nearest rows."
)


def statement(suspects: Suspects) -> str:
    table = suspects.first(None).table()
    checked = count(len(suspects.quality.rows), "checked label")
    sentences = [
        f"{len(table):,} of {checked} may be wrong."
        if len(table)
        else f"None of {checked} is clearly suspect, which does not show that all are right."
    ]
    if len(table) > 1:
        pairs = table.value_counts(["label", "likelier"])
        (label, likelier), size = pairs.index[0], count(pairs.iloc[0], "row")
        sentences.append(f"Most often {label!r} looks like {likelier!r} ({size}).")
    if suspects.most:
        sentences.append(f"The {len(suspects.rows):,} most doubted are listed.")
    return " ".join([*sentences, "Nothing was relabelled."])


def blocks(suspects: Suspects, selected: Any = None, *, is_narrowed: bool = False) -> list[Block]:
    """The rows of the `selected` group are shaded, or if `is_narrowed` are the only ones."""
    dataset, own = suspects.dataset, suspects.table(selected)
    whole = own if is_narrowed else suspects.table()
    where = f" in {selected.name}" if selected and is_narrowed else ""
    table = whole.head(MOST_LINES)
    if whole.empty:
        none = f"No listed row lies{where}." if len(suspects.rows) else ""
        return [Paragraph(suspects.statement), *notes_of([none, *suspects.notes])]

    def pairs(kind: str, show: Any) -> list[str]:
        sides = (table[f"{side}_{kind}"].map(show) for side in ("likelier", "label"))
        return list(map(" to ".join, zip(*sides, strict=True)))

    ids = dataset.frame.table[dataset.roles.id].iloc[table.index] if dataset.roles.id else None
    quoted = zip(table["pattern"], pairs("holders", "{:,}".format), strict=True)
    cells = {
        "Rank": table["rank"].map("{:,}".format),
        "Row": [f"{each + 1:,}" for each in table.index],
        **({} if ids is None else {"Id": ids.astype("str").fillna("").tolist()}),
        "Label": table["label"],
        "Likelier": table["likelier"],
        "Probability": pairs("probability", lambda each: percent(round(each, 3))),
        "Backing": pairs("backing", "{:,}".format),
        "Neighbours": pairs("neighbours", str),
        "Its commonest pattern, and the rows that hold it": [
            f"{words} ({rows})" if words else "" for words, rows in quoted
        ],
    }
    caption = f"{count(len(whole), 'listed row')}{where}"
    caption += f": the first {len(table)}" if len(table) < len(whole) else ""
    marked = table.index.isin(own.index) & bool(selected and not is_narrowed)
    caption += f". Shaded: those in {selected.name} ({len(own):,})" if marked.any() else ""
    worded = ("Id", "Label", "Likelier", list(cells)[-1])
    return [
        Paragraph(suspects.statement),
        Grid("suspects", caption, pd.DataFrame(cells), worded, marked.tolist()),
        *notes_of([CAUTION, BACKING, *suspects.notes]),
    ]
