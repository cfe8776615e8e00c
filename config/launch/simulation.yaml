# What `ros2 launch vil3drel simulation.launch.py` and `vil3drel up --launch simulation` start.
# The stack gets only the exo camera, its TF and the sentence, as a robot across the table would.
include: grounding

arguments:
  simulator: {description: "builtin, editor, or the path of a Unity build"}
  simulator_args: {description: "More arguments for the simulator, such as '--fps 10 --noise'"}
  seed: {description: "Of the first episode. Each later one takes the next"}
  setting: {description: "The setting of every episode, such as both_gaze_gesture. Empty lets the scene choose"}
  episodes: {description: "Pause after this many episodes"}
  speed: {description: "The most simulated seconds in a real one. 0 is as fast as it goes"}
  paused: {description: "true to start paused"}
  host: {description: "The address that the bridge listens on. Empty is loopback"}
  port: {description: "The port that the bridge listens on"}
  join_graph:
    default: "false"
    description: >-
      true to publish into the shell's own ROS domain and network, where a real robot would take the sentences, TF
      and clock for its own, and have its map cleared
  color: {default: exo/color/image_raw, description: "The colour topic that the stack sees"}
  depth: {default: exo/depth/image_raw, description: "The depth topic that the stack sees"}
  color_info: {default: exo/color/camera_info, description: "The camera info that the stack sees"}
  fixed_frame: {default: map, description: "The simulation's world frame"}
  use_sim_time: {default: "true", description: "Follow the simulator's clock"}
  rviz: {default: "true", description: "Start rviz2, with the three views"}

nodes:
  unity_bridge: {parameters: [simulator, simulator_args, seed, setting, episodes, speed, paused, host, port, join_graph]}
  scorer: {}
