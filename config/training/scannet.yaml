# The `scannet` weights: `default`, continued on Nr3D, Sr3D and ScanRefer.
start_from: default
network: {dropout: 0.1}
mix: {nr3d: 0.25, scanrefer: 0.03, sr3d: 0.25, described: 0.42, views: 0.02, tabletops: 0.03}
final_mix: {nr3d: 0.42, scanrefer: 0.05, sr3d: 0.22, described: 0.27, views: 0.01, tabletops: 0.03}
steps: 2000
batch_size: 96
learning_rate: 1.2e-3
warm_up: 40
weight_decay: 0.05
hint_loss: 0.2
