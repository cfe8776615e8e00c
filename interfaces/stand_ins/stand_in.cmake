# A definition with upstream's name and fields has upstream's type hash, so it talks to nodes that use the real one.
# Only `./run` builds these, for machines without ROS. COLCON_IGNORE keeps them from shadowing the real packages.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB definitions RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES geometry_msgs std_msgs)
ament_package()
