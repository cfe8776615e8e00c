# An object that a sentence may mean.
int64 id
string label

# The calibrated probability that this is the object meant.
float64 score

geometry_msgs/Pose pose
geometry_msgs/Vector3 size
builtin_interfaces/Time last_seen
