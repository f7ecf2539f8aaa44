"""A reader for each format of label file: the labels CSV, and the exports of labelling tools."""
