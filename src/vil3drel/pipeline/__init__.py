"""The parts joined, with no ROS."""
