"""The model file, the flow pyramid and the inference engine."""
