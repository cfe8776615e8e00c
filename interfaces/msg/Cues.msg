# What one person's body says at one moment. Publish one message a person, several times a second.
std_msgs/Header header

# Tells people apart. May be empty where there is only one.
string person

# Between the eyes.
geometry_msgs/Point head

# The fingertip counts only while `pointing` is true.
bool pointing
geometry_msgs/Point fingertip

# A direction. All zeros when unknown.
geometry_msgs/Vector3 gaze
