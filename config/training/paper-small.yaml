# The paper's network at a small width, to test its claims on a small budget.
network: {width: 128, layers: 3, feed_forward: 256, dropout: 0.1, sentence_layers: 1, enriched: false, classes: 200}
mix: {nr3d: 0.3, described: 0.7}
steps: 3000
batch_size: 128
learning_rate: 1.5e-3
rotate: true
role_loss: 0
hint_loss: 0
pointnet_steps: 2000
