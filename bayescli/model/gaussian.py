"""The former home of `Gaussian`."""

from bayescli.model.gaussians import Gaussian

__all__ = ["Gaussian"]
