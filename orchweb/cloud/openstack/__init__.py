"""A real OpenStack cloud, as an ordinary tenant sees it.

The modules `cloud`, `client` and `transport` load openstacksdk, which is slow: import them where needed.
Each imports `openstack` itself first. Two threads that enter it by different modules leave it half loaded.
"""
