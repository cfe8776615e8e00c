# What `ros2 launch vil3drel grounding.launch.py` and `vil3drel up` start.
# An argument that is left empty leaves its parameter to params_file, and then to config/nodes.yaml.
arguments:
  camera:
    description: >-
      realsense, zed, oak or orbbec. Add :PREFIX where the driver's topics are elsewhere (realsense:/head/camera),
      and separate several cameras with commas
  color: {description: "The colour image topic, raw or compressed"}
  depth: {description: "The depth image topic, raw or compressed"}
  color_info: {description: "The colour camera's info topic"}
  depth_info: {description: "The depth camera's info topic, where depth is not aligned to colour"}
  points: {description: "A point cloud topic, in place of images"}
  use_color: {description: "false for a camera that gives depth only"}
  fixed_frame: {description: "The z-up TF frame of the map. Empty finds map, odom or world"}
  model: {description: "The grounder's weights: a shipped name or a folder"}
  device: {description: "auto, cpu, cuda or cuda:N"}
  perception: {default: "true", description: "false where your own node publishes objects or detections"}
  speech: {default: "false", description: "Start the speech node"}
  microphone: {description: "default, none, or part of a device's name. Sound on the audio topic replaces it"}
  wake_word: {description: "If set, only spoken sentences that begin with it are queries"}
  rviz: {default: "false", description: "Start rviz2"}
  use_sim_time: {description: "true to follow /clock, from a bag or a simulator"}
  namespace: {default: vil3drel, description: "The namespace of the nodes and their topics"}
  params_file: {description: "A parameter file, read after config/nodes.yaml"}

nodes:
  perception: {if: perception, cameras: true, parameters: [fixed_frame, device, use_color]}
  grounder: {parameters: [fixed_frame, model, device]}
  speech: {if: speech, parameters: [device, microphone, wake_word]}
