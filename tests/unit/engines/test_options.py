import pytest

import mopn
from mopn.engines.options import EngineOptions


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"precision": "f16"}, "f32 or bf16, not 'f16'"),
        ({"threads": 0}, "from 1 to 4096, not 0"),
        ({"threads": 1.5}, "whole number"),
        ({"threads": 10**12}, "from 1 to 4096"),
    ],
)
def test_a_bad_precision_or_number_of_threads_is_refused(options, cause):
    with pytest.raises(mopn.MopnError, match=cause):
        EngineOptions(**options)


@pytest.mark.parametrize(("option", "value"), [("device", "tpu"), ("precision", 8), ("threads", 0)])
def test_a_wrong_option_is_refused(option, value):
    with pytest.raises(mopn.MopnError, match=f"{option} must be"):
        mopn.Counter(**{option: value})
