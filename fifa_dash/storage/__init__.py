"""What users store: the `.fifa` file, backups and pickled estimators. See docs/format.md."""
