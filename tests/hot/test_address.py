from orchweb.hot.address import in_ranges


def test_members_are_named_in_ranges_within_their_own_group():
    members = ["1.0", "0.10", "0.9", "0.8", "0.3", "1.1", "kx7"]
    assert in_ranges(members) == ["0.3", "0.8 to 0.10", "1.0", "1.1", "kx7"]
