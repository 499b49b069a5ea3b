"""An image per row, from an array, from files or from columns of pixels."""
