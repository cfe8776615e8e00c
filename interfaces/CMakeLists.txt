cmake_minimum_required(VERSION 3.16)
project(vil3drel_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/Ground.action
  msg/Answer.msg
  msg/Candidate.msg
  msg/Cues.msg
  msg/Scene.msg
  msg/SceneObject.msg
  msg/Truth.msg
  msg/Utterance.msg
  srv/GetObject.srv
  srv/ResetSimulation.srv
  srv/Store.srv
  srv/Teach.srv
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
