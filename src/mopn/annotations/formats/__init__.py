"""Label files: our CSV, and the exports of labelling tools."""
