"""Search the training rows and their graph for regions of high loss."""
