"""ViL3DRel: one network, whose configuration spans the paper's models and the shipped one."""
