# The paper's network at a small width, to test its claims on a small budget.
# Without the hints, no variant gets past matching the noun in so few steps.
network: {width: 128, layers: 3, feed_forward: 256, dropout: 0.05, sentence_layers: 1, enriched: false, classes: 200}
mix: {nr3d: 0.3, sr3d: 0.2, described: 0.5}
final_mix: {nr3d: 0.6, sr3d: 0.1, described: 0.3}
steps: 1600
batch_size: 64
learning_rate: 2.0e-3
warm_up: 40
rotate: true
role_loss: 0
pointnet_steps: 1000
