"""Pairs rows that describe the same measurement under different ids."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field


@dataclass
class Pairing[T]:
    """Pairs incoming rows with stored rows, one to one. Each rule sees what the rules before it left unpaired."""

    incoming: Mapping[int, T]
    stored: Mapping[int, T]
    # Pairs of an incoming and a stored index.
    pairs: list[tuple[int, int]] = field(default_factory=list)

    def apply_rule(
        self,
        get_key: Callable[[T], Hashable],
        is_match: Callable[[T, T], bool] = lambda incoming, stored: True,
        stored_indices: Iterable[int] | None = None,
    ) -> None:
        paired_incoming, paired_stored = {index for index, _ in self.pairs}, {index for _, index in self.pairs}
        if len(paired_incoming) == len(self.incoming):
            return
        buckets = defaultdict(list)
        for index in self.stored if stored_indices is None else stored_indices:
            if index not in paired_stored:
                buckets[get_key(self.stored[index])].append(index)
        for index, row in self.incoming.items() if buckets else ():
            bucket = [] if index in paired_incoming else buckets.get(get_key(row), [])
            if (match := next((other for other in bucket if is_match(row, self.stored[other])), None)) is not None:
                bucket.remove(match)
                self.pairs.append((index, match))
