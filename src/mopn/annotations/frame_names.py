"""Finding the frame that a label file names."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath

from mopn.annotations.annotation import Annotation
from mopn.errors import MopnError
from mopn.video.source import Source

INDEX = re.compile(r"(\d{1,12})([.,]00?)?")
VIDEO_FRAME = re.compile(r"frame_(\d{6,12})", re.IGNORECASE)  # as `mopn suggest` and CVAT name them
# Label Studio prefixes uploads, and an apostrophe keeps a name as text in a spreadsheet.
ADDED_PREFIX = re.compile(r"^([0-9a-f]{8}(-|__)|')")


def video_frame_name(index: int, suffix: str = ".jpg") -> str:
    return f"frame_{index:06}{suffix}"


def _spelling(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores accents apart from their letters


def _loosely(name: str) -> str:
    """Whatever its letter case, and its kind of spaces."""
    return unicodedata.normalize("NFKC", name).casefold()


def _readings(frame: str) -> Sequence[str]:
    """From the most literal to the least."""
    name = PureWindowsPath(_spelling(frame)).name  # it takes both kinds of slash
    bare = ADDED_PREFIX.sub("", name)
    return _spelling(frame), name, bare, PureWindowsPath(bare).stem


class FrameNames:
    def __init__(self, source: Source):
        self._files = source.files if source.named_frames else []
        self._named: dict[str, list[int]] = {}
        self._loosely_named: dict[str, list[int]] = {}
        for index, file in enumerate(self._files):
            for name in {file.name, file.stem}:
                self._named.setdefault(_spelling(name), []).append(index)
                self._loosely_named.setdefault(_loosely(name), []).append(index)

    def index(self, mark: Annotation) -> int:
        if mark.may_be_index and (whole := INDEX.fullmatch(mark.frame)):
            padded = len(mark.frame) > 1 and mark.frame.startswith("0")
            if padded and self._named.get(mark.frame, [int(whole[1])]) != [int(whole[1])]:
                raise MopnError(
                    f"{mark.place}: {mark.frame} could be an index or a file's name: "
                    "add the file's extension"
                )
            # CVAT's tracks number the video's frames, and its folder holds only some of them.
            if mark.canvas and (exported := self._named.get(video_frame_name(int(whole[1]), ""))):
                return exported[0]
            if not self._files or int(whole[1]) < len(self._files):
                return int(whole[1])
        else:
            for name in _readings(mark.frame):
                found = self._named.get(name) or self._loosely_named.get(_loosely(name), [])
                if len(found) > 1:
                    raise MopnError(f"{mark.place}: several images are named {name!r}")
                if found:
                    return found[0]
                if not self._files and (numbered := VIDEO_FRAME.fullmatch(name)):
                    return int(numbered[1])
        expected = (
            f"an index from 0 to {len(self._files) - 1}, or a file name"
            if self._files
            else f"an index from 0, or a name such as {video_frame_name(25)}"
        )
        raise MopnError(f"{mark.place}: there is no frame {mark.frame!r}; expected {expected}")

    def group(self, marks: Sequence[Annotation]) -> dict[int, list[Annotation]]:
        """By frame index. Pictures of one name in two folders are not added up."""
        groups: dict[int, list[Annotation]] = {}
        indices: dict[str, int] = {}
        for mark in marks:
            if mark.frame not in indices:
                indices[mark.frame] = self.index(mark)
                if (others := groups.get(indices[mark.frame])) and not mark.may_be_index:
                    raise MopnError(
                        f"{mark.place}: {mark.frame!r} and {others[0].frame!r} name the same frame"
                    )
            groups.setdefault(indices[mark.frame], []).append(mark)
        return dict(sorted(groups.items()))
