"""The command line: subcommands, messages and exit statuses."""

import gc
import os
import sys

from cyclopts import App, CycloptsError, Parameter

from mopn.cli import (
    ablate,
    adapt,
    batch,
    count,
    demo,
    evaluate,
    info,
    preview,
    serve,
    suggest,
    train,
)
from mopn.cli.terminal import say
from mopn.errors import MopnError, UsageError, is_out_of_memory
from mopn.video.addresses import hide_addresses

EXIT_FAILED = 1
EXIT_WRONG_USAGE = 2
# The modules that each optional extra installs.
EXTRAS = {
    "train": "accelerate cachetools matplotlib onnxscript scipy timm torch torchvision",
    "cluster": "ray",
    "serve": "apprise fastapi fastapi_offline paho platformdirs prometheus_client "
    "requests starlette tomlkit uvicorn",
}

app = App(
    name="mopn",
    help="Count crowds in video, in real time, on an ordinary CPU.",
    help_format="plaintext",  # rendering Markdown would take a quarter of the time
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for command in (
    count.count,
    batch.batch,
    serve.serve,
    preview.preview,
    demo.demo,
    suggest.suggest,
    adapt.adapt,
    info.info,
    train.train,
    evaluate.evaluate,
    ablate.ablate,
):
    app.command(command)


def run(arguments: list[str]) -> int:
    """Runs one command, reports any failure in one line, and returns the exit status."""

    def fail(cause: object, status: int = EXIT_FAILED) -> int:
        # Many errors repeat what was typed, which may be an address with a password.
        say(hide_addresses(f"mopn: {cause}", arguments))
        return status

    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (CycloptsError, UsageError) as error:
        return fail(error, EXIT_WRONG_USAGE)
    except KeyboardInterrupt:
        return fail("interrupted")
    except BrokenPipeError:  # the reader has gone, as `head` does; Python would complain at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_FAILED
    except Exception as error:
        if cause := _cause_of(error):
            return fail(cause)
        raise
    return 0


def _cause_of(error: Exception) -> str | None:
    """Says what went wrong, if a user can act on it. None stands for a fault of the program's."""
    if is_out_of_memory(error):
        return "out of memory: free some, or use smaller pictures or fewer --megapixels"
    if isinstance(error, MopnError):
        return str(error)
    if isinstance(error, OSError):
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror or str(error)
    if isinstance(error, ModuleNotFoundError):
        for extra, modules in EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules.split():
                return (
                    f"this command needs the {extra} extra: "
                    f"in mopn's folder, run pip install '.[{extra}]'"
                )
    return None


def main() -> None:
    """Sets up the process, runs the command line, and exits."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # ImageNet weights come through its client
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's pool would only spin at start-up
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()  # or Python spends a tenth of a second collecting garbage on its way out
    sys.exit(status)
