"""`Result` and the blocks of its view, the theme, the figures and the HTML templates."""
