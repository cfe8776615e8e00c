# `default`, continued on your own sentences. Generated ones are mixed in so that it forgets nothing.
start_from: default
network: {dropout: 0.05}
mix: {recorded: 0.35, described: 0.15, tabletops: 0.25, views: 0.15, rooms: 0.1}
steps: 600
hint_loss: 0
learning_rate: 1.0e-4
warm_up: 50
