"""The Cobaya plugin: its classes, the checks and files of a run, and reading a run back."""
