"""The former home of `ClassMix`."""

from bayescli.measure.drift import ClassMix

__all__ = ["ClassMix"]
