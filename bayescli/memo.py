"""Remembering what has been worked out from an immutable value, for as long as that value lives."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_memos: WeakKeyDictionary[Any, tuple[RLock, dict[Any, Any]]] = WeakKeyDictionary()


def remembered(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Cache a function's results with its first argument. A result must not refer back to that argument.

    Each owner has a lock of its own. Python 3.11's `cached_property` has one for all, which makes threads take turns.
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
