# A question that the node has settings or a classifier for.

# Ask by this name. It is empty for a classifier that was taught without a name, which is asked by its wording.
string name

# The wording.
string question

# The kind of answer: text, yes_no, choice, count or number.
string kind

# The possible answers. Empty for a count, a number or free text.
string[] answers

# The answer that counts as success, if the question has one.
string expect

# True when a file from `insightsee teach` answers it, and false when the agents do.
bool taught

# True when it can be answered only at its station.
bool at_station

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
