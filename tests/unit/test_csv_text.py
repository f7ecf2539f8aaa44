from hypothesis import given
from hypothesis import strategies as st

from mopn.csv_text import distinct, header_row


def test_a_repeated_heading_is_numbered_and_takes_no_other_columns_name():
    assert distinct(["a", "a", "a_2", "A", "a"]) == ["a", "a_3", "a_2", "A", "a_4"]


def test_headings_that_escaping_makes_equal_stay_distinct():
    assert header_row(["=a", "'=a"]) == ["'=a", "'=a_2"]


@given(st.lists(st.sampled_from(["a", "a_2", "a_3", "a_2_2", "b"])))
def test_columns_are_distinct_and_the_first_of_each_name_keeps_it(headings):
    names = distinct(headings)
    assert len(set(names)) == len(headings)
    assert [names[headings.index(heading)] for heading in headings] == headings
