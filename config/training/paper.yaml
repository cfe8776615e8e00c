# The paper's teacher on Nr3D, at the published sizes and schedule. For Sr3D, halve the epochs.
# Add network.glove=FILE for the paper's GloVe labels; without it, labels use BERT's word vectors.
network:
  width: 768
  heads: 12
  layers: 4
  feed_forward: 2048
  dropout: 0.1
  head_dropout: 0.3
  text_model: google-bert/bert-base-uncased
  text_revision: ""
  text_layers: 3
  train_text: true
  sentence_layers: 0
  enriched: false
  classes: 607
mix: {nr3d: 1}
epochs: 50
batch_size: 128
learning_rate: 5.0e-4
warm_up: 5000
muon: false
rotate: true
role_loss: 0
hint_loss: 0
