"""The manual's commands and snippets, on tiny inputs."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import layouts
import pytest
from footage import save
from paths import ROOT

from mopn.cli.main import app
from mopn.datasets.synthetic.plaza import Plaza, write_clip
from mopn.server.site import SITE

PAGES = {
    page.name: page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
SHORTER = {
    "adapt": ["--minutes", "0.2"],
    "train": ["--epochs", "1", "--scale", "0.4"],
    "ablate": ["--seeds", "1", "--steps", "2", "--scale", "0.4"],
}
RECIPES = ("results.md", "default-model.md")  # hours long, on data that tests do not have


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind == language]


def commands(page):
    """Without the synopses, which have brackets."""
    lines = re.findall(r"^mopn [^\[\n]+$", "".join(blocks(page, "")), re.MULTILINE)
    return [shlex.split(line, comments=True)[1:] for line in lines]


def pages_with(finder):
    return sorted(page for page in PAGES if finder(page))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder, plaza = tmp_path_factory.mktemp("manual"), Plaza(0, (640, 360))
    write_clip(plaza, folder / "hall.mp4", 4, 5)  # too few frames for `adapt` to refuse a model
    save(folder / "square.jpg", plaza.picture(3))
    save(folder / "street.jpg", plaza.picture(9)[:120, :160])
    (folder / "scene.toml").write_text(blocks("scenes.md", "toml")[0], "utf-8")
    (folder / "DIR").mkdir()
    layouts.mall(folder / "DIR", frames=10)
    return folder


@pytest.fixture
def workplace(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path, dirs_exist_ok=True))


@pytest.mark.parametrize("page", pages_with(commands))
def test_commands(page, workplace, cli, processes):
    for command in commands(page):
        app.parse_args(command, exit_on_error=False)
        if page in RECIPES or "--ray" in command:
            continue
        if command[0] == "serve":  # on a file, since the cameras that the manual names are not ours
            Path("site.toml").write_text('[[camera]]\nname = "hall"\nsource = "hall.mp4"\n')
            source = command[1] if command[1].endswith(".toml") else "hall.mp4"
            assert processes.serve(source, *command[2:]).until("live")["count"] > 10
            continue
        outcome = cli(*command, *SHORTER.get(command[0], ()))
        assert outcome.status == 0, outcome.err
        outputs = ("-o", "--video", "--report", "--picture", "--events")
        assert all(
            Path(command[at + 1]).exists() for at, word in enumerate(command) if word in outputs
        )


@pytest.mark.parametrize("page", pages_with(lambda page: blocks(page, "python")))
def test_snippets(page, workplace, capsys):
    for snippet in blocks(page, "python"):
        exec(snippet, {})
        assert len(capsys.readouterr().out.splitlines()) >= 4


def test_the_site_file(monkeypatch):
    (text,) = blocks("serving.md", "toml")
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "secret")
    assert [each.name for each in SITE.check(tomllib.loads(text), "site.toml").camera] == ["hall"]


def test_the_manual_names_every_option_and_no_other(cli):
    names = [name for name in app if not name.startswith("-")]
    helps = "".join(cli(name, "--help").out for name in names)
    benchmarks = "".join(file.read_text() for file in ROOT.glob("benchmarks/*.py"))
    manual = "".join(PAGES.values())

    def options(text):
        return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))

    others = options(benchmarks) | {"--now", "--generate", "--head", "--address"}
    others |= {"--include-dashboard", "--num-cpus"}
    assert options(manual) - others <= options(helps) <= options(manual)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = folder / (file or page)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]
