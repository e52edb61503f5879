"""The former home of `Holes`."""

from bayescli.arrays import Holes

__all__ = ["Holes"]
