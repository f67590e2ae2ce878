"""The settings of the memory, which `~/recall` searches."""

from pydantic import Field

from insightsee_ros.settings.validation import Section


class MemorySettings(Section):
    memory: str = ""
    """A folder in which the node keeps a frame whenever the view has changed. If it is empty, nothing is kept."""
    max_memory_mb: float = Field(default=1000.0, gt=0, le=1_000_000_000)
    """Megabytes that the memory may take on disk. The oldest frames go first."""
    pose_topic: str = ""
    """A topic of PoseStamped, PoseWithCovarianceStamped or Odometry. The memory keeps that pose with each frame."""
