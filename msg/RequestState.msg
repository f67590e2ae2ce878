# A request that is open, or that has ended lately.

# The node gives each request a number of its own, whereas clients may use a request_id again.
uint64 number

# The name of its named question, if it has one.
string name

# True when a watch made the request.
bool is_look

# For people to read: what an open request is waiting for. Empty once it has ended.
string stage

# While the request is open, this holds what is known so far, such as the turns, and its status is STATUS_UNKNOWN.
Decision decision

# Reserved for values that later versions add, because this definition never changes.
diagnostic_msgs/KeyValue[] extras
