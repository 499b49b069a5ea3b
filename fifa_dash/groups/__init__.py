"""Find regions of high loss, test them and write their rules. Start at `discovery`."""
