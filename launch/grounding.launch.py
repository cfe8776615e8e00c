"""The robot's nodes. config/launch/grounding.yaml lists them and their arguments, for `vil3drel up` too."""

from vil3drel.ros.launch_description import describe


def generate_launch_description():
    return describe("grounding")
