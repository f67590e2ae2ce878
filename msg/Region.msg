# Where an agent looked or read.

# Index into Decision.views.
uint32 view

# What the agent looked for, or the text that it read.
string label

# In the published image's pixels.
sensor_msgs/RegionOfInterest roi

# 0 to 1; NaN when unknown.
float64 confidence

# Values added after this definition was frozen.
diagnostic_msgs/KeyValue[] extras
