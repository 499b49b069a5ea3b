"""Images, and the models that take them."""
