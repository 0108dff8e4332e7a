"""The versions of HOT. A version is its date, so later ones compare greater."""

FIRST = "2013-05-23"
JUNO = "2014-10-16"
KILO = "2015-04-30"
LIBERTY = "2015-10-15"
MITAKA = "2016-04-08"
NEWTON = "2016-10-14"
OCATA = "2017-02-24"
PIKE = "2017-09-01"
QUEENS = "2018-03-02"
ROCKY = "2018-08-31"
WALLABY = "2021-04-16"

VERSIONS = (FIRST, JUNO, KILO, LIBERTY, MITAKA, NEWTON, OCATA, PIKE, QUEENS, ROCKY, WALLABY)
ALIASES = {
    "newton": NEWTON,
    "ocata": OCATA,
    "pike": PIKE,
    "queens": QUEENS,
    "rocky": ROCKY,
    "wallaby": WALLABY,
}
SPELLINGS = {version: version for version in VERSIONS} | ALIASES
