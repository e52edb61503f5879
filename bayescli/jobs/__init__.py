"""Training, scoring and evaluation: blocks stream from files/ through core/."""
