# A declared watch, or an open goal of ~/watch.

# The declared watch's name, or the goal's options.request_id.
string name

# False for a goal.
bool is_declared

# The question, as the watch was given it.
string question

# The answer that ends the watch, if any.
string until

# Its current result, without the turns. The status is STATUS_UNKNOWN until it has one.
Decision decision

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
