# The `scannet` weights: `default`, continued on Nr3D, Sr3D and ScanRefer.
start_from: default
network: {dropout: 0.1}
mix: {nr3d: 0.06, scanrefer: 0.01, sr3d: 0.12, described: 0.69, rooms: 0.06, views: 0.02, tabletops: 0.04}
final_mix: {nr3d: 0.25, scanrefer: 0.04, sr3d: 0.14, described: 0.47, rooms: 0.04, views: 0.02, tabletops: 0.04}
steps: 5000
batch_size: 512
learning_rate: 7.0e-4
warm_up: 100
weight_decay: 0.05
hint_loss: 0.1
