"""A backup's `groups.txt`: a line that names its `.fifa` file, and one with its record."""

import json

import pandas as pd

from fifa_dash.storage import records
from fifa_dash.storage.migrations import Stored, migrated

#: The format version of a backup that states none.
UNSTATED_VERSION = 3


def encoded(file_name: str, record: records.Backup) -> bytes:
    content = {"version": records.VERSION, **json.loads(record.model_dump_json())}
    return f"{file_name}\n{json.dumps(content)}".encode()


def file_name_in(content: bytes) -> str:
    return content.partition(b"\n")[0].decode()


def record_in(content: bytes, table: pd.DataFrame) -> records.Backup:
    """`table` is that of the `.fifa` file, which may be of an earlier version than the record."""
    record = json.loads(content.partition(b"\n")[2])
    return migrated(Stored(record.pop("version", UNSTATED_VERSION), record, table), records.Backup)
