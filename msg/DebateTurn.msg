# One thing that an agent said.

# The judged frame's stamp and frame_id.
std_msgs/Header header

# The request that this turn belongs to.
string request_id

# Place among the request's turns, from 0.
uint32 index

# 0 for the description and the opening proposals, then 1, 2, ... for the rounds of challenges.
uint32 round

# Who spoke: describer, reasoner_a, reasoner_b or decider.
string agent

# What the agent did: describe, propose, challenge, referee, decide or answer; in the strategy adaptive also
# read, pick, test and recheck. More may be added.
string step

# The agent's words.
string text

# The agent's stance, in the form of Decision.answer. Empty when it took none, or could not tell.
string answer

# The model's probability for that stance, 0 to 1; NaN when unknown.
float64 confidence

# Where the agent looked or read.
Region[] regions

# Values added after this definition was frozen.
diagnostic_msgs/KeyValue[] extras
