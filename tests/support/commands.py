"""Command lines that several tests run."""


def train_command(mall_folder, output, *options):
    """Trains on a data set in Mall's layout, at half its usual size."""
    command = ("train", mall_folder, "--dataset", "mall", "--scale", 0.5, "-o", output, *options)
    return [str(word) for word in command]
