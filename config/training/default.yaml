# The `default` weights: generated scenes and sentences only.
mix: {rooms: 0.42, views: 0.18, tabletops: 0.4}
steps: 2050
batch_size: 96
learning_rate: 2.0e-3
warm_up: 40
weight_decay: 0.05
