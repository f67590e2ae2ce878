# One scored item of an evaluation, and the run so far.

# The item's id in its dataset.
string id

# 0 to 1; NaN when the item could not be scored.
float64 score

# 1 when the reflection channels agreed at once, 0.5 after reflection, 0 if never; NaN without reflection.
float64 consistency

# The Decision that was scored. For one from before a resume, only what its row holds.
Decision decision

# Items finished, this one included.
uint32 done

# Items in the run.
uint32 total

# Mean score so far; NaN while nothing is scored.
float64 accuracy

# Values added after this definition was frozen.
diagnostic_msgs/KeyValue[] extras
