"""The fast path of a joint fit, for data that are nearly linear in the curve."""
