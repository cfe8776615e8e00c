# Everything that the robot believes is around it. The stamp is that of the newest sensor data.
std_msgs/Header header
SceneObject[] objects

# Changes when the objects' ids lose their meaning, as when perception starts again. Your own node may leave it 0.
uint32 map_id

# Points down in the header's frame. All zeros means that z is up.
geometry_msgs/Vector3 gravity

# The camera, with optical axes (x right, y down, z forward). Empty when unknown.
geometry_msgs/Pose[<=1] observer

# How long ago the newest sensor data arrived, in seconds. Infinite before the first.
float64 age_s

# Why no newer data is being used. Empty while all is well.
string problem

# True while newly seen objects are still being named. Another message follows when they are.
bool naming
