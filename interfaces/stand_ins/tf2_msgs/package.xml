<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>The part of tf2_msgs that vil3drel uses, for machines without ROS.</description>
  <maintainer email="maintainers@vil3drel.example">The vil3drel maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
