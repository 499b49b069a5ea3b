"""The `.fifa` file. docs/format.md describes it."""
