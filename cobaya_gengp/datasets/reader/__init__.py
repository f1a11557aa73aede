"""Users' own tables and matrices."""

from .measurements import read_dataset

__all__ = ["read_dataset"]
