# Barbican's API behind the cloud's Keystone. It keeps secrets in its database, under a well-known key.
#
#   OPENSTACK_PEER_BARBICAN_PORT

PORT[barbican]=${OPENSTACK_PEER_BARBICAN_PORT:-19311}
BARBICAN=$DIR/venv-barbican

install_extra barbican barbican==23.0.0

service_conf barbican <<CONF
host_href = http://127.0.0.1:${PORT[barbican]}
db_auto_create = true

[simple_crypto_plugin]
kek = $(printf '%032d' 0 | basenc --base64url)
CONF

cat >"$DATA/barbican/peer_keys.py" <<PYTHON
"""Barbican's own module for WSGI reads only /etc."""
from paste import deploy

application = deploy.loadapp("config:$BARBICAN/etc/barbican/barbican-api-paste.ini")
PYTHON

# Each of its plug-ins reads the settings anew, from the usual places.
ln -sf "$ETC/barbican.conf" "$HOME/barbican.conf"
new_database barbican
start barbican env PYTHONPATH="$PYTHONPATH:$DATA/barbican" "$BARBICAN/bin/python" -m peer_serve peer_keys "${PORT[barbican]}"
enlist barbican key-manager "http://127.0.0.1:${PORT[barbican]}"
await barbican
