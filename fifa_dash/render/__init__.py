"""A `Result` and its blocks, the theme and figures, and their HTML, xlsx and text forms."""
