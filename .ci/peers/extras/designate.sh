# Designate's API and its central service, behind the cloud's Keystone. No name server runs, and no zone is
# transferred: a thread reports each change as done, as the worker would.
#
#   OPENSTACK_PEER_DESIGNATE_PORT

PORT[designate-api]=${OPENSTACK_PEER_DESIGNATE_PORT:-19001}
DESIGNATE=$DIR/venv-designate

install_extra designate designate==23.0.0

service_conf designate <<CONF
quota_zones = 100

[storage:sqlalchemy]
connection = $(db_url designate)

[service:api]
api_base_uri = http://127.0.0.1:${PORT[designate-api]}/

[service:central]
workers = 1
CONF
ln -sf "$ETC/designate.conf" "$DESIGNATE/etc/designate/api-paste.ini" "$DATA/designate"

cat >"$DATA/designate/peer_dns.py" <<'PYTHON'
import logging
import threading
import time

from designate import context, objects, storage
from designate.central import rpcapi
from designate.conf import CONF
from designate.wsgi.api import application

admin, store = context.DesignateContext.get_admin_context(all_tenants=True), storage.get_storage()
pool = store.get_pool(admin, CONF["service:central"].default_pool_id)
pool.ns_records = objects.PoolNsRecordList.from_list([{"hostname": "ns.example.org.", "priority": 1}])
store.update_pool(admin, pool)


def settle_forever():
    central = rpcapi.CentralAPI()
    while True:
        time.sleep(0.5)
        try:
            # A record that is made while its zone is being settled leaves that ACTIVE, and due a new serial.
            due = [store.find_zones(admin, criterion) for criterion in ({"status": "PENDING"}, {"increment_serial": True})]
            for zone in {zone.id: zone for zones in due for zone in zones}.values():
                serial = central.increment_zone_serial(admin, zone) if zone.increment_serial else zone.serial
                central.update_status(admin, zone.id, "SUCCESS", serial, zone.action)
        except Exception:
            logging.exception("could not settle the pending changes")


threading.Thread(target=settle_forever, daemon=True).start()
PYTHON

new_database designate
step designate-manage "$DESIGNATE/bin/designate-manage" --config-file "$ETC/designate.conf" database sync
start designate-central "$DESIGNATE/bin/designate-central" --config-file "$ETC/designate.conf"
start designate-api env OS_DESIGNATE_CONFIG_DIR="$DATA/designate" PYTHONPATH="$PYTHONPATH:$DATA/designate" \
    "$DESIGNATE/bin/python" -m peer_serve peer_dns "${PORT[designate-api]}"
enlist designate dns "http://127.0.0.1:${PORT[designate-api]}"
await designate-api
await designate-central has_rows "designate.service_statuses WHERE service_name = 'central'"
