from mopn.batch.summary import summarise_counts


def test_frames_with_a_problem_are_in_no_mean_or_peak():
    counts = b"frame,time,count,problem\n0,0.0,50,frozen\n1,0.1,10,\n2,0.2,0,covered\n"
    statistics, blind = summarise_counts(counts, [], "problem")
    assert [statistics[column] for column in ("frames", "mean", "peak")] == ["3", "10.000", "10"]
    assert blind == "The camera could not see in 2 frames: 1 frozen, 1 covered."


def test_statistics_keep_the_first_peak_and_the_last_total_that_is_known():
    counts = b"frame,time,count,g_in,p\n0,0.0,9.0,1,\n1,0.1,10.0,2,\n2,0.2,10.0,3,\n3,0.9,3.0,,\n"
    assert summarise_counts(counts, ["g_in"], "p")[0] == {
        "frames": "4",
        "last_time": "0.9",
        "mean": "8.000",
        "peak": "10.0",
        "peak_time": "0.1",
        "g_in": "3",
    }
