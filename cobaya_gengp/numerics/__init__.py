"""Linear algebra, samplers and the search for a maximum: no GP and no cosmology."""
