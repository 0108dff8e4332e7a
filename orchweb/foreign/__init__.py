"""Reads and explains a stack that runs in someone else's Heat.

`reader` asks a Heat for a `Reading`. `sources` makes a blueprint of that, with a checkout's own text
where it matches. `mirror` unfolds the blueprint as a run would, and puts Heat's facts where the run's
results would go. `causes` then says what failed and why. `inspection` puts these together, and `locate`
does what can be done with a status reason alone.
"""
