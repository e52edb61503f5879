"""From rows and moments to a model."""
