"""A simulator, the robot's nodes and a scorer. config/launch/simulation.yaml lists them and their arguments."""

from vil3drel.ros.launch_description import describe


def generate_launch_description():
    return describe("simulation")
