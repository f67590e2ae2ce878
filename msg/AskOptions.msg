# How to answer one question. Every default is safe: an empty field, or -1, means the node's setting.
# An option that the node cannot honour ends the request as STATUS_BAD_REQUEST. None is ignored.

# Repeated in the Decision and in every DebateTurn. Generated when empty.
string request_id

# The form of the answer: auto (also when empty), text, yes_no, choice or count.
string kind

# The answer that counts as success: see Decision.as_expected. True and false mean yes and no.
string expect

# Names of the cameras to look through. Empty: the default camera.
string[] cameras

# How the agents reach the answer: debate, adaptive, direct or vote.
string strategy

# Seconds for the whole request: queue, frame, retries and model. 0 also means the node's setting.
float64 timeout -1.0

# Seconds that the frame may be old when it is chosen.
float64 max_frame_age -1.0

# 0 to 1. An answer with a lower or an unknown confidence ends as STATUS_UNSURE. 0: no threshold.
float64 min_confidence -1.0

# 0 to 2. Above 0 the agents' stances are sampled.
float64 temperature -1.0

# Makes sampling repeatable, on servers that honour a seed.
int64 seed -1

# Earlier answers, or facts that the agents should know.
string context

# Judge only a frame stamped, and received, at or after this ROS time. Zero: unset.
builtin_interfaces/Time not_before

# Judge only a frame taken at least this many seconds after the request came. -1: unset.
float64 settle -1.0

# The request_id of a recent request: ask a follow-up about the very same pixels.
string same_frames_as

# One region a camera, in the published image's pixels; all zero is the whole frame.
sensor_msgs/RegionOfInterest[] rois

# Pictures named by their frame_id: in place of a camera or, when cameras names any, as references.
sensor_msgs/CompressedImage[] images

# Options added after this definition was frozen.
diagnostic_msgs/KeyValue[] extras
