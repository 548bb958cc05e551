"""A `cached_property` that takes no lock.

Python 3.11's holds one lock for all of a class's objects while it computes. A thread that waits for a
connection inside it thus deadlocks with a writer that has the connection and wants the same property.
"""

import functools
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        """Threads may compute the value at the same time, and all get the first that is ready."""

        def __get__(self, instance: object, owner: type | None = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
