# Each driver's default topics. `camera:=NAME:PREFIX` replaces the prefix.
# Where one of these has no publisher, the perception node takes the same camera's other topics.

# realsense2_camera. Without align_depth.enable:=true, the node registers depth/image_rect_raw itself.
realsense:
  prefix: /camera/camera
  color: color/image_raw
  color_info: color/camera_info
  depth: aligned_depth_to_color/image_raw
  depth_info: aligned_depth_to_color/camera_info

# zed_wrapper. Before version 5.1, colour is rgb/image_rect_color.
zed:
  prefix: /zed/zed_node
  color: rgb/color/rect/image
  color_info: rgb/color/rect/camera_info
  depth: depth/depth_registered
  depth_info: depth/camera_info

# depthai_ros_driver, for the OAK-D.
oak:
  prefix: /oak
  color: rgb/image_raw
  color_info: rgb/camera_info
  depth: stereo/image_raw
  depth_info: stereo/camera_info

# orbbec_camera, with or without depth_registration:=true.
orbbec:
  prefix: /camera
  color: color/image_raw
  color_info: color/camera_info
  depth: depth/image_raw
  depth_info: depth/camera_info
