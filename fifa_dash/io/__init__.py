"""Tables from files and to files: dialects, numbers, dates, workbooks and joins."""
