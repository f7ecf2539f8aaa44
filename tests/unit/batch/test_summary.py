from mopn.batch.summary import summarise_counts


def test_statistics_keep_the_first_peak_and_the_last_total_that_is_known():
    counts = b"frame,time,count,g_in\n0,0.0,9.0,1\n1,0.1,10.0,2\n2,0.2,10.0,3\n3,0.9,3.0,\n"
    assert summarise_counts(counts, ["g_in"]) == {
        "frames": "4",
        "last_time": "0.9",
        "mean": "8.000",
        "peak": "10.0",
        "peak_time": "0.1",
        "g_in": "3",
    }
