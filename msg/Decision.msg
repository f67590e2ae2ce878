# The one result of a request. Check status first: a failure is never reported as "no".

# No result has this status. It is the value in a message that nobody filled in, and that of a request that is open.
uint8 STATUS_UNKNOWN=0
# The only status with an answer.
uint8 STATUS_ANSWERED=1
# The agents, a classifier or the detector could not tell, the robot is not at the question's station, or the
# confidence did not reach the threshold. See message and best_guess.
uint8 STATUS_UNSURE=2
# The camera has sent nothing.
uint8 STATUS_NO_FRAME=3
# The newest frame is too old, frozen, earlier than not_before or settle allows, or out of step with another camera.
uint8 STATUS_STALE_FRAME=4
# The frame cannot be decoded, or shows nothing.
uint8 STATUS_BAD_FRAME=5
# The question or an option is invalid. Sending it again will not help.
uint8 STATUS_BAD_REQUEST=6
# The queue is full.
uint8 STATUS_BUSY=7
# The deadline passed.
uint8 STATUS_TIMED_OUT=8
# The client canceled the request.
uint8 STATUS_CANCELED=9
# An hourly cap on calls, tokens or cost is reached.
uint8 STATUS_OVER_BUDGET=10
# The model is unreachable, refused the request, or sent a reply that cannot be read.
uint8 STATUS_MODEL_ERROR=11
# The node is not active, or is shutting down.
uint8 STATUS_INACTIVE=12

# The judged frame's stamp and frame_id; zero and empty when no frame was chosen.
std_msgs/Header header

# ROS time at which the request ended.
builtin_interfaces/Time decided_at

# From the request's options, or generated.
string request_id

# One of STATUS_*.
uint8 status

# For people to read: what went wrong and what to do, if there is no answer or not the expected answer.
string message

# True with STATUS_MODEL_ERROR if the model's reply held no readable answer. False for an error of the server.
bool unreadable

# The question, as it was asked.
string question

# The kind of answer: text, yes_no, choice, count or number. Can be empty if the request was refused.
string kind

# "yes" or "no", the exact text of the chosen choice, a number in digits, or free text.
# Empty unless the status is STATUS_ANSWERED.
string answer

# True when the status is STATUS_ANSWERED and, if options.expect was set, the answer equals it.
bool as_expected

# Index of the answer among the request's choices; -1 for none.
int32 choice -1

# The leading answer, if any, also when the status is STATUS_UNSURE. A robot should not act on this field.
string best_guess

# The confidence in best_guess, 0 to 1; NaN when unknown.
float64 confidence

# True if confidence was calibrated on labelled data. Otherwise confidence ranks answers, but is too high.
bool calibrated

# The answers that were considered.
string[] candidates

# The probability of each of candidates. The sum can be below 1: the rest belongs to "cannot tell" or other answers.
# After a majority vote, sampling or calibration, the answer may not be the most probable candidate.
float64[] probabilities

# The reason for the answer, in an agent's words. Empty when the strategy asks for no reason.
string rationale

# Everything that the agents said, in order, also if the request failed.
DebateTurn[] turns

# The number of rounds of challenges; 0 when the reasoners agreed at once.
uint32 rounds

# True when both reasoners, or all voters, ended with the same answer.
bool consensus

# True when no two agents agreed.
bool split

# True when the deadline ended the debate early, so the result is the answer that was leading at that time.
bool cut_short

# True when the fallback model was asked, in place of the main one.
bool fallback

# The pictures that the agents were shown.
View[] views

# Where the agents looked or read.
Region[] regions

# The strategy that ran. If a classifier passed the question on, this is the strategy on_doubt, not taught.
string strategy

# The model that was asked; several are joined by " + ".
string model

# A hash of the models, prompts and settings that affect an answer.
string config_id

# Calls, tokens, cost and time.
Usage usage

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
