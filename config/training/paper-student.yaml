# The paper's student, which reads point clouds. Give its teacher with --set teacher=RUN.
extends: paper
network: {objects_from: points}
epochs: 100
attention_loss: 1.0
hidden_loss: 0.02
