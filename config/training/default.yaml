# The `default` weights: generated scenes and sentences only.
mix: {rooms: 0.42, views: 0.18, tabletops: 0.4}
steps: 18000
batch_size: 512
learning_rate: 1.5e-3
warm_up: 300
weight_decay: 0.05
