"""Training a network, adapting it to one camera, and exporting it to a model file."""
