# The answer to one sentence.

string OK="ok"                # one object fits
string AMBIGUOUS="ambiguous"  # several fit, and `reply` asks which
string NOT_FOUND="not_found"  # nothing seen fits
string CONFLICT="conflict"    # the words and the gesture mean different objects
string NO_SCENE="no_scene"    # no sensor data yet, or too old; `reply` names the cause

# The scene's frame and stamp.
std_msgs/Header header

string sentence
string conversation_id
string status
string reply

# True when the request was not tried: an empty or overlong sentence, or too many at once. `reply` says which.
bool refused

# One entry on OK, and otherwise none.
Candidate[<=1] target

# Where to stand to face the target, x forward and z up. One entry on OK, unless every place near it is taken.
geometry_msgs/Pose[<=1] stand_off

# The best few objects, best first, whatever the status.
Candidate[] candidates

float64 elapsed_s
