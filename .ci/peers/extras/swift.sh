# Swift behind the cloud's Keystone: a proxy with temporary URLs and versioned writes, and one replica on disk.
#
#   OPENSTACK_PEER_SWIFT_PORT, for the proxy. The three ports after it are taken too.

PORT[swift-proxy]=${OPENSTACK_PEER_SWIFT_PORT:-18080}
SWIFT=$DIR/venv-swift
STORE=$DATA/swift

step install "$EXTRAS/../../services" install gcc python3-dev liberasurecode-dev
install_extra swift swift==2.38.3

rm -rf "$STORE"
mkdir -p "$STORE/devices/disk"
printf '[swift-hash]\nswift_hash_path_suffix = peer\n' >"$STORE/swift.conf"

cat >"$STORE/run.py" <<PYTHON
"""Runs one of Swift's servers, which would look for swift.conf in /etc: KIND PORT."""
import logging
import sys

from swift.common import utils

utils.SWIFT_CONF_FILE = "$STORE/swift.conf"
# With no syslog socket, it would send its log to a UDP port.
utils.logs.ThreadSafeSysLogHandler = lambda **_: logging.NullHandler()

from swift.common import ring, wsgi

kind, port = sys.argv[1:]
if kind != "proxy":
    builder = ring.RingBuilder(2, 1, 0)
    builder.add_dev({"region": 1, "zone": 1, "ip": "127.0.0.1", "port": int(port), "device": "disk", "weight": 1})
    builder.rebalance()
    builder.get_ring().save(f"$STORE/{kind}.ring.gz")
sys.exit(wsgi.run_wsgi(f"$STORE/{kind}.conf", f"{kind}-server", verbose=True))
PYTHON

# swift_server KIND FILTERS: standard input continues the section of the server itself.
swift_server() {
    cat - >"$STORE/$1.own"
    cat - "$STORE/$1.own" >"$STORE/$1.conf" <<CONF
[DEFAULT]
bind_ip = 127.0.0.1
bind_port = ${PORT[swift-$1]}
workers = 0
user = $(id -un)
swift_dir = $STORE
devices = $STORE/devices
mount_check = false
disable_fallocate = true
log_level = WARNING

[pipeline:main]
pipeline = $2 $1-server

[app:$1-server]
use = egg:swift#$1
CONF
    start "swift-$1" "$SWIFT/bin/python" "$STORE/run.py" "$1" "${PORT[swift-$1]}"
}

port=${PORT[swift-proxy]}
for kind in account container object; do
    PORT[swift-$kind]=$((++port))
    swift_server "$kind" '' </dev/null
done
enlist swift object-store "http://127.0.0.1:${PORT[swift-proxy]}/v1/AUTH_%(project_id)s"
for kind in account container object; do await "swift-$kind"; done

swift_server proxy 'tempurl authtoken keystoneauth versioned_writes' <<CONF
account_autocreate = true

[filter:tempurl]
use = egg:swift#tempurl

[filter:authtoken]
paste.filter_factory = keystonemiddleware.auth_token:filter_factory
delay_auth_decision = true
www_authenticate_uri = $AUTH_URL
auth_type = password
auth_url = $AUTH_URL
username = service
password = service
project_name = service
user_domain_id = default
project_domain_id = default

[filter:keystoneauth]
use = egg:swift#keystoneauth
operator_roles = admin, member

[filter:versioned_writes]
use = egg:swift#versioned_writes
allow_versioned_writes = true
CONF
await swift-proxy
