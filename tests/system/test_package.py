"""The package as a user installs it, away from the checkout."""

import csv
import os
import re
import subprocess
import sys
import zipfile

import pytest
from footage import encode
from paths import ROOT

import mopn

# Python runs this at its start. The dependencies are those installed here, less the extras'.
SITECUSTOMIZE = """
import atexit, sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "matplotlib", "fastapi", "requests", "ray"]))
SENDING = ("connect", "sendto", "sendmsg", "getaddrinfo", "gethostbyname", "gethostbyaddr")
WATCHED = {f"socket.{name}" for name in SENDING}
sys.addaudithook(lambda event, _: event in WATCHED and print("NETWORK", event, file=sys.stderr))
atexit.register(lambda: print("RAN", sys.modules["mopn"].__file__, file=sys.stderr))
"""
READ_ONLY = 'mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" && exec "$@"'


def pip(command, *arguments):
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
    subprocess.run([sys.executable, "-m", "pip", command, "-q", *offline, *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pip("wheel", "--wheel-dir", folder := tmp_path_factory.mktemp("wheel"), ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


def confined(home):
    """A prefix for commands: the home is read-only, and where Linux allows there is no network."""
    prefix = ["env", f"HOME={home}", "unshare", "-rnm", "sh", "-c", READ_ONLY, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
        return prefix
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    if os.geteuid() > 0:
        return prefix[:2]
    # Without its capabilities, root obeys permissions.
    return [*prefix[:2], "setpriv", "--bounding-set=-all", "--inh-caps=-all"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_install_counts_offline_with_a_read_only_home(request, origin, plaza, tmp_path):
    home, installed = tmp_path / "home", tmp_path / "home/packages"
    pip("install", "--no-compile", "--target", installed, request.getfixturevalue(origin))
    (installed / "sitecustomize.py").write_text(SITECUSTOMIZE)
    video = encode(tmp_path / "a.mp4", [plaza.picture(6 + n / 10) for n in range(3)])
    prefix = confined(home)

    def run(*command):
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(installed), "LC_ALL": "C"}
        return subprocess.run(
            [*prefix, *command], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert re.search("Read-only|Permission denied", run("touch", home / "a").stderr)
    done = run(installed / "bin/mopn", "count", video, "--video", "o.mp4", "--report", "r.html")
    assert done.returncode == 0, done.stderr
    counts = [float(row["count"]) for row in csv.DictReader(done.stdout.splitlines())]
    assert counts == pytest.approx([len(plaza.heads(6))] * 3, rel=0.25)
    assert f"RAN {installed}" in done.stderr
    assert not re.search("NETWORK|Warning|Traceback|Read-only|denied", done.stderr)


def test_the_wheel_ships_all_that_is_not_python_too(wheel):
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    kinds = (".py", ".html", ".js", ".css")
    written = {
        file.relative_to(ROOT / "src").as_posix()
        for file in (ROOT / "src/mopn").rglob("*")
        if file.suffix in kinds
    }
    assert {"mopn/server/web/pages/live.html", "mopn/server/web/static/live.js"} < written
    assert shipped == written | {"mopn/py.typed", "mopn/model/fast.mopn", "mopn/model/careful.mopn"}


def test_the_package_exports_what_the_docs_name_and_no_more():
    manual = "".join(
        page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    )
    assert set(re.findall(r"\bmopn\.([A-Z]\w+)", manual)) <= set(mopn.__all__)
    for name in mopn.__all__:
        assert re.search(rf"(`|\bmopn\.){name}\b", manual), f"the docs do not name {name}"
        assert getattr(mopn, name).__name__ == name
    with pytest.raises(AttributeError):
        _ = mopn.SceneAnalyzer
