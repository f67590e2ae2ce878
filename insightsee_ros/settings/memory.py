"""The settings of the memory, which `~/recall` searches."""

from insightsee_ros.settings.validation import Section


class MemorySettings(Section):
    memory: str = ""
    """A folder in which the node keeps a frame whenever the view has changed. If it is empty, nothing is kept."""
