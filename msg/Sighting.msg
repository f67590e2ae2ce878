# One time at which the robot saw what was asked for. A long stay in view is one sighting.

# The stamp and frame_id of the frame in image.
std_msgs/Header header

# The name of the camera that took the frame.
string camera

# How well the frame fits what was asked for, 0 to 1.
float64 score

# Whether the robot's pose at that time is known. It needs the setting pose_topic.
bool has_pose

# Where the robot was, not where the thing was.
geometry_msgs/PoseStamped pose

# The frame as its camera published it, as a JPEG.
sensor_msgs/CompressedImage image

# Further values, by name. first_seen and last_seen are the ROS times, in seconds, between which it stayed in view.
# seconds_ago is the time since last_seen, which also holds if the clock has been set back since.
# Later versions may add more, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
