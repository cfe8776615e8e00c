"""Both ends of the ML-Agents protocol: the host that ROS runs, and a peer that plays Unity's part."""
