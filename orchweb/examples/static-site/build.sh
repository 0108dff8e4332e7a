#!/bin/sh
# Builds a site of one page.
set -eu

mkdir -p site
printf '<!doctype html>\n<title>%s</title>\n<h1>%s</h1>\n' "$title" "$title" > site/index.html
printf 'editor %s\n' "$(printf %s "$password" | cksum)" > site/editors
sleep 1

echo "built site/index.html"
printf %s "$(cksum < site/index.html | cut -d ' ' -f 1)" > "$heat_outputs_path.checksum"
