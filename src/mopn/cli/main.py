"""The entry point: subcommands, messages and exit statuses."""

import gc
import os
import re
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
from mopn.errors import MopnError, UsageError

ADDRESS = r"\S*(\b[a-zA-Z][a-zA-Z0-9+]+:/|:\S+@)\S+"  # mistyped ones too
FAILED, WRONG_USAGE = 1, 2
EXTRAS = {
    "train": "accelerate cachetools matplotlib onnxscript scipy timm torch torchvision",
    "cluster": "ray",
    "serve": "apprise fastapi fastapi_offline filelock paho platformdirs prometheus_client "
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
    """Returns the exit status."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (CycloptsError, UsageError) as error:
        return _fail(error, WRONG_USAGE)
    except MopnError as error:
        return _fail(error)
    except KeyboardInterrupt:
        return _fail("interrupted")
    except BrokenPipeError:  # the reader has gone, as `head` does; Python would complain at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        )
    except ModuleNotFoundError as error:
        for extra, modules in EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules.split():
                return _fail(
                    f"this command needs the {extra} extra: "
                    f"in mopn's folder, run pip install '.[{extra}]'"
                )
        raise
    return 0


def _fail(cause: object, status: int = FAILED) -> int:
    # A usage error repeats what was typed, and an address may hold a password.
    say(re.sub(ADDRESS, "(an address)", f"mopn: {cause}"))
    return status


def main() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # ImageNet weights come through its client
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's pool would only spin at start-up
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()  # or Python spends a tenth of a second collecting garbage on its way out
    sys.exit(status)
