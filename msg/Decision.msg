# The one result of a request. Branch on status first: a failure is never reported as "no".

# Never sent: the value of a message that nobody filled in.
uint8 STATUS_UNKNOWN=0
# The only status with an answer.
uint8 STATUS_ANSWERED=1
# The agents could not tell, or the confidence is below min_confidence. See best_guess.
uint8 STATUS_UNSURE=2
# The camera has sent nothing.
uint8 STATUS_NO_FRAME=3
# The newest frame is too old, or earlier than not_before or settle allows.
uint8 STATUS_STALE_FRAME=4
# The frame cannot be decoded, or is blank.
uint8 STATUS_BAD_FRAME=5
# The question or an option is invalid. Sending it again will not help.
uint8 STATUS_BAD_REQUEST=6
# The queue is full.
uint8 STATUS_BUSY=7
# The deadline passed.
uint8 STATUS_TIMED_OUT=8
# The client canceled the goal.
uint8 STATUS_CANCELED=9
# A cap on calls, tokens or cost is reached.
uint8 STATUS_OVER_BUDGET=10
# The model cannot be reached, refused, or sent a reply that cannot be read.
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

# For people: the cause and the cure, when there is no answer or not the expected one.
string message

# With STATUS_MODEL_ERROR: the model replied, but not with an answer. False for an outage or a refusal.
bool unreadable

# The question, as it was asked.
string question

# The form that the answer takes: text, yes_no, choice or count. Empty for a bad request.
string kind

# "yes" or "no", the chosen choice's own text, a number in digits, or free text.
# Empty unless the status is STATUS_ANSWERED.
string answer

# True when the status is STATUS_ANSWERED and, if options.expect was set, the answer equals it.
bool as_expected

# Index of the answer among the request's choices; -1 for none.
int32 choice -1

# The leading answer, if any, also when the status is STATUS_UNSURE. Not for a robot to act on.
string best_guess

# 0 to 1, for best_guess; NaN when unknown.
float64 confidence

# True when confidence was fitted on labelled data. Otherwise it ranks answers, and runs too high.
bool calibrated

# The answers that were weighed.
string[] candidates

# One for each of candidates. The answer need not be the most probable: a majority, a sample or a calibration
# can leave it behind another. What they lack of 1 went to "cannot tell" or to other answers.
float64[] probabilities

# Why, in an agent's words. Empty when the strategy asks for no reason.
string rationale

# The debate, in order, as far as it got.
DebateTurn[] turns

# Rounds of challenges; 0 when the reasoners agreed at once.
uint32 rounds

# True when both reasoners, or all voters, ended with the same stance.
bool consensus

# True when no two agents agreed.
bool split

# True when the deadline ended the debate, and the answer is the stance that was leading.
bool cut_short

# True when the fallback model was asked, in place of the main one.
bool fallback

# The pictures that the agents were shown.
View[] views

# Where the agents looked or read.
Region[] regions

# The strategy that ran.
string strategy

# The model that was asked; several are joined by " + ".
string model

# A hash of the models, prompts and settings that shape an answer.
string config_id

# Calls, tokens, cost and time.
Usage usage

# Values added after this definition was frozen.
diagnostic_msgs/KeyValue[] extras
