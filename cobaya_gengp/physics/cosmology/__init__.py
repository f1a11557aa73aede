"""Expansion models, distances and the quantities derived from H(z): no GP."""
