"""Running a model file: on OpenVINO, or on torch."""
