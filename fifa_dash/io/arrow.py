"""Between Arrow and pandas, with every value as it was."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

#: Past this, two whole numbers can be one float.
LARGEST_EXACT = 2**53
NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def as_pandas(table: pa.Table) -> pd.DataFrame:
    frame = with_long_integers(_without_nested_dtypes(table).to_pandas(), table)
    for place, kind in enumerate(frame.dtypes):
        if isinstance(kind, pd.CategoricalDtype):
            frame.isetitem(place, with_exact_categories(frame.iloc[:, place]))
    return frame


def with_long_integers(frame: pd.DataFrame, table: pa.Table) -> pd.DataFrame:
    """Mend a frame made from `table`: whole numbers with a gap became floats, which merges ids."""
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if cells.null_count and _has_long_integers(cells):
            exact = NULLABLE_INTEGERS[cells.type].__from_arrow__(cells)
            if list(frame.columns).count(name) == 1:
                frame[name] = exact
            elif frame.index.names == [name]:
                frame.index = pd.Index(exact, name=name)
    return frame


def with_exact_categories(column: pd.Series) -> pd.Series:
    """Where there are gaps, pandas turns categories of int64 into floats on their way to text."""
    labels = column.cat.categories
    if labels.dtype.kind in "iu" and np.abs(labels.to_numpy(float)).max(initial=0) > LARGEST_EXACT:
        return column.cat.rename_categories(pd.Index(pd.array(labels.to_numpy())))
    return column


def is_nested(column: pd.Series) -> bool:
    """Whether the column holds Arrow's lists, structs or maps, which pandas cannot count."""
    return isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_nested(
        column.dtype.pyarrow_dtype
    )


def fits_as_nested(column: pd.Series) -> bool:
    """Whether the cells are lists or records that a file can hold as such."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        if pa.types.is_nested((cells := pa.array(column)).type):
            pq.write_table(pa.table({"cells": cells}), pa.MockOutputStream())
            return True
    return False


def holds_arrays(column: pd.Series) -> bool:
    """Whether the cells are as Arrow gives a column of lists."""
    cells = column.dropna() if column.dtype == object else ()
    return len(cells) > 0 and all(isinstance(cell, np.ndarray) for cell in cells)


def _has_long_integers(cells: pa.ChunkedArray) -> bool:
    if cells.type not in NULLABLE_INTEGERS:
        return False
    return any(abs(end or 0) > LARGEST_EXACT for end in pc.min_max(cells).as_py().values())


def _without_nested_dtypes(table: pa.Table) -> pa.Table:
    """pandas stores the name of a nested ArrowDtype in a file, and then cannot parse it."""
    if not (about := table.schema.pandas_metadata):
        return table
    nested = {each.name for each in table.schema if pa.types.is_nested(each.type)}
    for column in about["columns"]:
        if column.get("field_name") in nested and column["numpy_type"].endswith("[pyarrow]"):
            column["numpy_type"] = "object"
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(about)})
