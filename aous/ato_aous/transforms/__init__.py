"""Transforms: what a rule does to a response. Each effect is a `Part` in its own file, and a key of `Transform`."""

from ato_aous.transforms.part import Footprint
from ato_aous.transforms.transform import Transform

__all__ = ["Footprint", "Transform"]
