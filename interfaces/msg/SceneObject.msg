# One object. Its id lasts as long as it is in the map.
int64 id

# An oriented box in the scene's frame: its centre, and its size in metres along its own axes.
geometry_msgs/Pose pose
geometry_msgs/Vector3 size

# Best first. Without probabilities, the names are equally likely.
string[] names
float64[] name_probabilities

# Four numbers a colour, largest share first: red, green and blue from 0 to 255, and the share of the surface.
# Empty when unknown.
float64[] colours

builtin_interfaces/Time last_seen
