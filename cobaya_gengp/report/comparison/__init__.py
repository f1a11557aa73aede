"""A comparison as text, LaTeX, CSV, JSON and figures."""
