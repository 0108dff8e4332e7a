"""Moves a stack out of a Heat that does not allow abandoning it.

`holding` reads what Heat holds and says whether it is whole. `proposal` makes an export of that for an
adoption, and `remarks` names what does not come along. Later `release` has Heat let go, with the updates
that `retaining` writes. `release` is the only module that sends Heat anything but a GET.
"""
