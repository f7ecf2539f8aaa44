"""Optical flow: its estimators, its pyramid, and warping by it."""
