"""All that is about the real Heat.

`access` signs in to a Heat, and `client` reads its API. `inspection` explains a stack there, and `locate` a
status reason. `plan` says what an update there would do, and `takeover` moves a stack out. `refusals` and
`export` write errors and stacks in the forms that Heat's clients expect.
"""
