"""Transforms: what a rule does to a response, one file for each effect."""

from ato_aous.transforms.transform import Transform

__all__ = ["Transform"]
