# A picture for a person or a planner to look at.

# The camera's name, or the name of a picture that was sent with a request.
string camera

# A JPEG or a PNG, with the frame's own stamp and frame_id.
sensor_msgs/CompressedImage image

# Degrees, clockwise, by which the image must still be turned to be upright.
uint32 rotation

# Where the agents looked or read, in the pixels of this image.
Region[] regions

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
