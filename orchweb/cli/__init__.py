"""The `orchweb` command.

`commands` declares the subcommands and their options, and `formats` prints the results. The work is done
through the API (`client`), on the server's own database (`server`), on local files (`validation`), or
against another Heat (`inspection`).
"""
