"""From the files of a Cobaya run to a result."""
