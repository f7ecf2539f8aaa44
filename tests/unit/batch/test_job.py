from mopn.batch import job
from mopn.engines.options import EngineOptions


def test_a_worker_of_another_version_refuses(tmp_path):
    newer = job.Job(b"", EngineOptions(), version="99")
    assert "this machine has 99" in job.count_in_worker(tmp_path, newer, 1).problem
