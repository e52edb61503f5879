"""The largest inputs and models that are accepted."""

from bayescli.errors import LimitError

MAX_COLUMNS = 1_000_000
MAX_FEATURES = 100_000
MAX_FULL_FEATURES = 4_096
MAX_LEVELS = 4_096
MAX_CLASSES = 10_000
MAX_DRAWN_CLASSES = 60
MAX_MATRIX_BYTES = 2 << 30
MAX_LINE_BYTES = 16 << 20
MANY_CLASSES = 30  # above this, whatever is done for every pair of classes is too much
BYTES_PER_NUMBER = 8


def check_size(classes: int, features: int, matrices: int = 0) -> None:
    """Refuse a model of this size, which would hold that many full covariance matrices."""
    if features > MAX_FEATURES:
        raise LimitError(
            f"There are {features:,} features, and the limit is {MAX_FEATURES:,}.", "Choose some with `features`."
        )
    if classes > MAX_CLASSES:
        raise LimitError(
            f"There are at least {classes:,} classes, and the limit is {MAX_CLASSES:,}.",
            "Check that `label` names the class column.",
        )
    if matrices and features > MAX_FULL_FEATURES:
        raise LimitError(
            f"There are {features:,} features, and the limit with full covariance matrices is {MAX_FULL_FEATURES:,}.",
            "Use `covariance=auto` or `covariance=diagonal`.",
        )
    if matrices * features**2 * BYTES_PER_NUMBER > MAX_MATRIX_BYTES:
        raise LimitError(
            f"The covariance matrices of {matrices:,} classes and {features:,} features pass the limit of 2 GiB.",
            "Use `covariance=shared` or `covariance=diagonal`.",
        )
