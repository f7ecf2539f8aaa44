"""The network in torch, for training and for counting on a GPU."""
