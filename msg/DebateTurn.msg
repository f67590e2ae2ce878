# One thing that an agent said.

# The judged frame's stamp and frame_id.
std_msgs/Header header

# The request that this turn belongs to.
string request_id

# The position of this turn in the request, counted from 0.
uint32 index

# 0 for the description and the opening proposals, then 1, 2, ... for the rounds of challenges.
uint32 round

# Who spoke: describer, reasoner_a, reasoner_b or decider, the classifier of the strategy taught, or the detector.
string agent

# What the agent did: describe, propose, challenge, referee, decide or answer. Its checks are read, pick, test
# and recheck. A classifier's step is classify, and the detector's are locate, answer and crop.
# Later versions may add more steps.
string step

# The agent's words.
string text

# The agent's answer, in the form of Decision.answer. Empty if the agent gave no answer, or could not tell.
string answer

# The model's probability for that answer, 0 to 1; NaN when unknown.
float64 confidence

# Where the agent looked or read.
Region[] regions

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
