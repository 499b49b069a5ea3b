"""Convert between Arrow and pandas without losing large integers or nested values."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

#: Above this, different integers can round to the same float64.
MAX_EXACT_INTEGER = 2**53
NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def as_pandas(table: pa.Table) -> pd.DataFrame:
    frame = restore_large_integers(_without_nested_dtypes(table).to_pandas(), table)
    for index, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            frame.isetitem(index, with_exact_categories(frame.iloc[:, index]))
    return frame


def restore_large_integers(frame: pd.DataFrame, table: pa.Table) -> pd.DataFrame:
    """Restore the large integers of `table`: with nulls they become floats, which merges ids."""
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if not cells.null_count or cells.type not in NULLABLE_INTEGERS:
            continue
        if any(abs(end or 0) > MAX_EXACT_INTEGER for end in pc.min_max(cells).as_py().values()):
            exact = NULLABLE_INTEGERS[cells.type].__from_arrow__(cells)
            if list(frame.columns).count(name) == 1:
                frame[name] = exact
            elif frame.index.names == [name]:
                frame.index = pd.Index(exact, name=name)
    return frame


def with_exact_categories(column: pd.Series) -> pd.Series:
    """Make large integer categories nullable, or `astype("str")` rounds them if any is missing."""
    labels = column.cat.categories
    if (
        labels.dtype.kind in "iu"
        and np.abs(labels.to_numpy(float)).max(initial=0) > MAX_EXACT_INTEGER
    ):
        return column.cat.rename_categories(pd.Index(pd.array(labels.to_numpy())))
    return column


def is_nested(column: pd.Series) -> bool:
    """Whether the column holds Arrow's lists, structs or maps, which pandas cannot count."""
    dtype = column.dtype
    return isinstance(dtype, pd.ArrowDtype) and pa.types.is_nested(dtype.pyarrow_dtype)


def fits_as_nested(column: pd.Series) -> bool:
    """Whether the cells are lists or records that Parquet can store as a nested type."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        if pa.types.is_nested((cells := pa.array(column)).type):
            pq.write_table(pa.table({"cells": cells}), pa.MockOutputStream())
            return True
    return False


def holds_arrays(column: pd.Series) -> bool:
    """Whether every cell is a NumPy array, which is how Arrow converts a column of lists."""
    cells = column.dropna() if column.dtype == object else ()
    return len(cells) > 0 and all(isinstance(cell, np.ndarray) for cell in cells)


def _without_nested_dtypes(table: pa.Table) -> pa.Table:
    """Replace nested ArrowDtypes in the metadata, which pandas writes but cannot parse."""
    if not (metadata := table.schema.pandas_metadata):
        return table
    nested = {each.name for each in table.schema if pa.types.is_nested(each.type)}
    for column in metadata["columns"]:
        if column.get("field_name") in nested and column["numpy_type"].endswith("[pyarrow]"):
            column["numpy_type"] = "object"
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(metadata)})
