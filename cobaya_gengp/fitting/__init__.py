"""From a model to a result, with no chain."""
