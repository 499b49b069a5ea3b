"""The `.fifa` file. docs/exports.md describes it."""
