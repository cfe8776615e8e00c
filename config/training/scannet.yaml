# The `scannet` weights: `default`, continued on Nr3D, Sr3D and ScanRefer.
start_from: default
network: {dropout: 0.1, knows_nouns: true}
mix: {nr3d: 0.25, scanrefer: 0.03, sr3d: 0.25, described: 0.42, views: 0.02, tabletops: 0.03}
final_mix: {nr3d: 0.33, scanrefer: 0.04, sr3d: 0.3, described: 0.29, views: 0.01, tabletops: 0.03}
steps: 2900
batch_size: 96
learning_rate: 1.2e-3
warm_up: 40
weight_decay: 0.05
hint_loss: 0.2
