"""The memory's own time, which is ROS time with an offset, and which never runs backwards."""

from insightsee_ros.core import SECOND
from insightsee_ros.memory.store import Store

_AFTER_A_JUMP_NS = 2 * SECOND  # how long a jump back really took is unknown, so it leaves a gap


class Timeline:
    def __init__(self, store: Store) -> None:
        """It continues after the last frame of the store. Raises StoreError."""
        self.offset_ns = self._latest_ns = 0
        if store.exists():
            with store.transaction() as tables:
                if last := tables.last():
                    self.offset_ns = last.details["offset_ns"]
                    (self._latest_ns,) = tables.execute("SELECT max(until_ns) FROM frames").fetchone()

    def advance(self, clock_ns: int) -> int:
        """The memory's time at this reading of the clock. A change of `offset_ns` shows that the clock has jumped."""
        if clock_ns > self._latest_ns:
            self.offset_ns = 0  # a clock that was behind has been set right, as after a start in 1970
        elif clock_ns + self.offset_ns < self._latest_ns:
            self.offset_ns = self._latest_ns + _AFTER_A_JUMP_NS - clock_ns
        self._latest_ns = clock_ns + self.offset_ns
        return self._latest_ns
