"""Finding the frame that a label file names."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PureWindowsPath
from urllib.parse import unquote

from mopn.annotations.annotation import Annotation
from mopn.errors import MopnError
from mopn.video.source import Source

INDEX = re.compile(r"(\d{1,12})([.,]00?)?")  # a spreadsheet may write 7 as 7.0
VIDEO_FRAME = re.compile(r"frame_(\d{6,12})", re.IGNORECASE)  # as `mopn suggest` and CVAT name them
# Label Studio prefixes uploads, and an apostrophe keeps a name as text in a spreadsheet.
ADDED_PREFIX = re.compile(r"^([0-9a-f]{8}(-|__)|')")
# Roboflow turns "a.png" into "a_png.rf.HASH.jpg", and does so again if that is uploaded.
ROBOFLOW_NAME = re.compile(
    r"(?P<stem>.+?)(_(?P<suffix>[a-z]{3,4}))?\.rf\.[0-9a-z]+(_[a-z]+\.rf\.[0-9a-z]+)*(\.\w+)?",
    re.IGNORECASE,
)


def video_frame_name(index: int, suffix: str = ".jpg") -> str:
    """The file name of a frame that is saved from a video."""
    return f"frame_{index:06}{suffix}"


def _normalised(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores accents apart from their letters


def folded(name: str) -> str:
    """The name without its letter case, and with one kind of space."""
    return unicodedata.normalize("NFKC", name).casefold()


def _hyphenated(name: str) -> str:
    """The name with a hyphen for all that is not a letter or a digit, as Roboflow spells it."""
    return re.sub(r"\W+", "-", folded(name), flags=re.ASCII)


def _candidate_names(frame: str) -> list[str]:
    """The file names that `frame` may mean, from the most literal to the least."""
    path = _normalised(frame)
    name = PureWindowsPath(path).name  # it takes both kinds of slash
    unprefixed = ADDED_PREFIX.sub("", name)
    return [path, name, unprefixed, unquote(unprefixed), PureWindowsPath(unprefixed).stem]


def _names_before_roboflow(frame: str) -> list[str]:
    """The file names that `frame` may have had, if Roboflow has renamed it."""
    renamed = ROBOFLOW_NAME.fullmatch(PureWindowsPath(frame).name)
    return [renamed.expand(r"\g<stem>.\g<suffix>"), renamed["stem"]] if renamed else []


class FrameNames:
    """Matches annotations to a source's frames, by index or by file name."""

    def __init__(self, source: Source):
        self._files = source.files if source.named_frames else []
        self._by_name: dict[str, list[int]] = {}
        self._by_folded_name: dict[str, list[int]] = {}
        self._by_hyphenated_name: dict[str, list[int]] = {}
        for index, file in enumerate(self._files):
            for name in {file.name, file.stem}:
                self._by_name.setdefault(_normalised(name), []).append(index)
                self._by_folded_name.setdefault(folded(name), []).append(index)
                self._by_hyphenated_name.setdefault(_hyphenated(name), []).append(index)

    def index(self, annotation: Annotation) -> int:
        """The index of the annotation's frame. An unknown or ambiguous frame is an error."""
        number = INDEX.fullmatch(annotation.frame)
        if number and annotation.may_be_index:
            index = self._index_from_number(annotation, int(number[1]))
        else:
            index = self._index_from_name(annotation)
        if index is not None:
            return index
        if self._files:
            expected = f"an index from 0 to {len(self._files) - 1}, or a file name"
        else:
            expected = f"an index from 0, or a name such as {video_frame_name(25)}"
        raise MopnError(
            f"{annotation.location}: there is no frame {annotation.frame!r}; expected {expected}"
        )

    def _index_from_number(self, annotation: Annotation, number: int) -> int | None:
        is_padded = len(annotation.frame) > 1 and annotation.frame.startswith("0")
        if is_padded and self._by_name.get(annotation.frame, [number]) != [number]:
            raise MopnError(
                f"{annotation.location}: {annotation.frame} could be an index or a file's name: "
                "add the file's extension"
            )
        # CVAT's tracks number the video's frames, and its folder holds only some of them.
        exported = self._by_name.get(video_frame_name(number, suffix=""))
        if annotation.image_size and exported:
            return exported[0]
        return number if not self._files or number < len(self._files) else None

    def _index_from_name(self, annotation: Annotation) -> int | None:
        originals = _names_before_roboflow(annotation.frame)
        for name in _candidate_names(annotation.frame) + originals:
            found = self._by_name.get(name) or self._by_folded_name.get(folded(name), [])
            if not found and name in originals:
                found = self._by_hyphenated_name.get(_hyphenated(name), [])
            if len(found) > 1:
                raise MopnError(f"{annotation.location}: several images are named {name!r}")
            if found:
                return found[0]
            if not self._files and (numbered := VIDEO_FRAME.fullmatch(name)):
                return int(numbered[1])
        return None

    def group(self, annotations: Sequence[Annotation]) -> dict[int, list[Annotation]]:
        """Group annotations by frame index, in order.

        Two names for one frame are refused: they may be different pictures from two folders.
        """
        groups: dict[int, list[Annotation]] = {}
        indices: dict[str, int] = {}
        for annotation in annotations:
            name = annotation.frame
            if name not in indices:
                indices[name] = self.index(annotation)
                others = groups.get(indices[name])
                if others and not annotation.may_be_index:
                    raise MopnError(
                        f"{annotation.location}: {name!r} and {others[0].frame!r} "
                        "name the same frame"
                    )
            groups.setdefault(indices[name], []).append(annotation)
        return dict(sorted(groups.items()))
