"""One explicit curve for each step of a chain, drawn near some guide data."""
