# A picture for a person or a planner to look at.

# Which frame of which camera it shows, and which part of that.
View view

# A JPEG or a PNG.
sensor_msgs/CompressedImage image

# Degrees, clockwise, by which the image must still be turned to be upright.
uint32 rotation

# Where the agents looked or read, in the pixels of this image.
Region[] regions

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
