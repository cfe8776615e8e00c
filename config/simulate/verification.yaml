# For `vil3drel evaluate caesar` on a CPU: few scenes, with a large share of them for testing.
scenes: 250
seed: 6101
splits: [0.6, 0.0, 0.4]
width: 640
height: 480
noise: true
