# What a simulation knows about a sentence. Published just before the sentence goes to `query`, for scoring only.
std_msgs/Header header

int32 episode
int32 seed
string setting
string sentence

# The status that answers it rightly, as in Answer.
string expected

# The id, among `objects`, of the object that the words mean. -1 for none.
int32 target
SceneObject[] objects
