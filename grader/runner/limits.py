"""What a notebook may use, and what it has used."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(ge=0.1, le=10_000)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    cpu_seconds: Seconds
    sleep_seconds: Seconds
    wall_seconds: Seconds
    total_seconds: Seconds
    memory_mb: Annotated[int, Meta(ge=200, le=1 << 20)]
    scratch_mb: Annotated[int, Meta(ge=1, le=1 << 20)]


@dataclass
class Budget:
    """The seconds that one notebook has used, in all the processes that ran it."""

    limits: Limits
    spent: float = 0.0
    _start: float = 0.0

    def renew(self) -> None:
        """Grant the total time once more."""
        self._start = self.spent

    @property
    def is_low(self) -> bool:
        return self.spent - self._start > self.limits.total_seconds / 3

    @property
    def is_spent(self) -> bool:
        return self.spent - self._start > self.limits.total_seconds
