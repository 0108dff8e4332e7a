#!/bin/sh
# Checks the page that build.sh left on this server.
set -eu

found=$(cksum < site/index.html)
if [ "${found% *}" != "$checksum" ]; then
  echo "error: site/index.html has changed since it was built" >&2
  exit 1
fi
sleep 1

echo "site/index.html is intact"
printf %s "${found#* }" > "$heat_outputs_path.bytes"
