"""Remembering what has been worked out from an immutable value, for as long as that value lives."""

from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, Concatenate
from weakref import WeakKeyDictionary

_memos: WeakKeyDictionary[Any, tuple[RLock, dict[Any, Any]]] = WeakKeyDictionary()


def remembered[Owner, **Arguments, Result](
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Cache a function's results with its first argument. A result must not refer back to that argument.

    Unlike `cached_property` it takes a lock, so that threads which need the same result work it out only once.
    """

    @wraps(function)
    def recall(owner: Owner, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        lock, results = _memos.get(owner) or _memos.setdefault(owner, (RLock(), {}))
        key = function, arguments, *keywords.items()
        with lock:
            if key not in results:
                results[key] = function(owner, *arguments, **keywords)
            result: Result = results[key]
        return result

    return recall
