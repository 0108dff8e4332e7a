"""The programs that stand between orchweb and a script.

    orchweb -> supervisor -> bwrap ---------------> sh -> script
                          -> unshare -> init -----> sh -> script
                          ------------------------> sh -> script   (unconfined)

They run in interpreters of their own, because they fork, change user and enter namespaces, which a
threaded server cannot do safely. To start quickly, they import only the standard library and each other.
"""
