# How to answer one question. Every field is optional. An empty field, or -1, means the node's setting.
# The node never ignores an option. An invalid option ends the request as STATUS_BAD_REQUEST.

# Copied into the Decision and every DebateTurn. If it is empty, the node generates an id.
string request_id

# The kind of answer: auto (also when empty), text, yes_no, choice, count or number.
string kind

# The answer that counts as success: see Decision.as_expected. True and false mean yes and no.
string expect

# Names of the cameras to use. Empty means the default camera.
string[] cameras

# How the answer is reached: debate, adaptive, grounded, direct, vote or taught.
# Your own package.module:function is allowed only if the node's settings named it at the start.
string strategy

# Seconds for the whole request: queue, frame, retries and model. 0 also means the node's setting.
float64 timeout -1.0

# The maximum age of the frame when it is chosen, in seconds.
float64 max_frame_age -1.0

# Threshold, 0 to 1. An answer with a lower or an unknown confidence ends as STATUS_UNSURE. 0 means no threshold.
float64 min_confidence -1.0

# Sampling temperature, 0 to 2. Above 0, the agents' answers are sampled.
float64 temperature -1.0

# Makes sampling repeatable, on servers that support a seed.
int64 seed -1

# Earlier answers, or facts that the agents should know.
string context

# Use only a frame that was stamped and received at or after this ROS time. Zero means unset.
builtin_interfaces/Time not_before

# Use only a frame that was taken at least this many seconds after the request arrived. -1 means unset.
float64 settle -1.0

# The request_id of a recent request, to ask a follow-up question about exactly the same pictures.
string same_frames_as

# Regions of interest, in the published image's pixels: one for each camera, then optionally one for each of images.
# A region that is all zero means the whole frame. At a station, a region is in the pixels of the station's picture.
sensor_msgs/RegionOfInterest[] rois

# Pictures that replace the camera. If cameras is set too, they are attached after the camera frames.
# The frame_id of each picture is its name.
sensor_msgs/CompressedImage[] images

# Options that were added later, because this definition never changes. The key on_doubt overrides that parameter.
diagnostic_msgs/KeyValue[] extras
