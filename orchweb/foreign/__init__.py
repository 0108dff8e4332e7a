"""Reads and explains a stack that runs in someone else's Heat.

`reader` asks a Heat for a `Reading`. `deployed` makes a blueprint of that, and `checkout` one with the
user's own text where it matches. `mirror` unfolds the blueprint as a run would, and puts Heat's facts where
the run's results would go. `causes` then says what failed and why. `inspection` puts these together.

`locate` does what can be done with a status reason alone: `pastes` finds the reason in what surrounds it,
and `trails` follows its path through the templates.
"""
