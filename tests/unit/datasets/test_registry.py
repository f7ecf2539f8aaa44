import pytest

from mopn.datasets.registry import load_dataset
from mopn.errors import UsageError


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("general", {}, "there is no data set 'general': expected mall, ucsd"),
        ("mall", {"labels": "a.csv"}, "--labels goes with --dataset own"),
        ("mall", {"fold": 1}, r"--dataset ucf-cc-50 and --fold \(1 to 5\) go together"),
        ("ucf-cc-50", {}, "go together"),
        ("ucf-cc-50", {"fold": 0}, "go together"),
        ("ucf-cc-50", {"fold": 6}, "go together"),
    ],
)
def test_options_that_do_not_fit_the_data_set_are_refused(tmp_path, name, options, cause):
    with pytest.raises(UsageError, match=cause):
        load_dataset(name, tmp_path, **options)
