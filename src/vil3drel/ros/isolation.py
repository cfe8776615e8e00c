"""Keeps the demo, tests and benchmarks off the network, and away from any robot or other run on this machine."""

import os
import random
import socket

from vil3drel.core.errors import SetupError

# Above 101 the DDS ports fall in Linux's ephemeral range; robots tend to use the low numbers.
DOMAINS = range(50, 102)
_WAYS_OUT = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "FASTRTPS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI")
_claims: list[socket.socket] = []


def isolate() -> str:
    """Puts this process and its children on loopback, in a ROS domain of their own. Call it before `rclpy.init`.

    It returns the settings with which another process can join them.
    """
    for name in _WAYS_OUT:
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_LOCALHOST_ONLY"] = "1"  # the same, on Humble
    if not _claims:
        os.environ["ROS_DOMAIN_ID"] = str(_claim_domain())
    return f"ROS_DOMAIN_ID={os.environ['ROS_DOMAIN_ID']} ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_LOCALHOST_ONLY=1"


def _claim_domain() -> int:
    """An abstract socket name is a lock that ends with its process and leaves no file."""
    claim = socket.socket(socket.AF_UNIX)
    for domain in random.SystemRandom().sample(DOMAINS, len(DOMAINS)):
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        try:
            claim.bind(f"\0vil3drel-domain-{domain}")
        except OSError:
            continue
        _claims.append(claim)
        return domain
    raise SetupError("every private ROS domain on this machine is in use")
