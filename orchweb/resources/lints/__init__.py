"""Warnings about resources that Heat accepts, and that a cloud refuses or a server gets wrong.

They run in validation alone, once the whole tree has been walked, and any value may be unknown.
They are passed over unless some type in the tree `has_lints`.
"""

from orchweb.resources.lints import addresses, conflicts, deployments, races, security_rules, user_data, waits
from orchweb.resources.survey import Findings, Survey


def review(survey: Survey) -> Findings:
    for module in (conflicts, addresses, security_rules, races, deployments, waits, user_data):
        yield from module.review(survey)
