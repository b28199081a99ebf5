"""Predicts the file system's load from its past: spells above its mean so far, and the quiet between them."""

# The weight of the latest spell in the typical length.
LEARNING_RATE = 0.1


class Forecast:
    def __init__(self) -> None:
        self._time = self._level = self._area = 0.0
        self._quiet_seconds = self._quiet_area = 0.0
        self._busy_since: float | None = None
        self._spell = 0.0

    def observe(self, now: float, level: float) -> None:
        """The utilisation, 0 to 1, has just changed."""
        elapsed = now - self._time
        self._area += elapsed * self._level
        if self._busy_since is None:
            self._quiet_seconds += elapsed
            self._quiet_area += elapsed * self._level
        self._time, self._level = now, level

        # The margin keeps rounding from making a steady load look busy.
        busy = level * now > self._area * (1 + 1e-9)
        if busy and self._busy_since is None:
            self._busy_since = now
        elif not busy and self._busy_since is not None:
            length = now - self._busy_since
            self._spell += (length - self._spell) * (LEARNING_RATE if self._spell else 1)
            self._busy_since = None

    def busy_for(self, now: float) -> float:
        """How much longer the spell should last: a typical one's length, or as long again if it has outlasted that."""
        return 0.0 if self._busy_since is None else max(self._spell, now - self._busy_since)

    @property
    def quiet_level(self) -> float:
        """The mean utilisation between spells."""
        return min(0.99, self._quiet_area / self._quiet_seconds) if self._quiet_seconds else 0.0
