# Aodh behind the cloud's Keystone: its API, its evaluator and its notifier. Gnocchi is a stand-in, written from
# its API reference, for which every metric is at 100. Only alarms on the metric `peer.load` are evaluated, so no
# other alarm's actions are ever called.
#
#   OPENSTACK_PEER_AODH_PORT, OPENSTACK_PEER_GNOCCHI_PORT

PORT[aodh-api]=${OPENSTACK_PEER_AODH_PORT:-18042}
PORT[aodh-gnocchi]=${OPENSTACK_PEER_GNOCCHI_PORT:-18041}
AODH=$DIR/venv-aodh

install_extra aodh aodh==23.0.0

service_conf aodh service_credentials <<CONF

[evaluator]
evaluation_interval = 2
CONF

cat >"$DATA/aodh/peer_gnocchi.py" <<'PYTHON'
import json
from datetime import UTC, datetime
from urllib.parse import parse_qs

METHODS = ["mean", "sum", "last", "max", "min", "std", "median", "first", "count"]


def application(request, respond):
    granularity = float(parse_qs(request["QUERY_STRING"]).get("granularity", [60])[0])
    measures = [[datetime.now(UTC).isoformat(), granularity, 100.0]]
    answers = {
        "capabilities": {"aggregation_methods": [*METHODS, *(f"rate:{method}" for method in METHODS)]},
        "aggregates": {"measures": {"aggregated": measures}},
    }
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(answers.get(request["PATH_INFO"].strip("/").rpartition("/")[2], measures)).encode()]
PYTHON

cat >"$DATA/aodh/peer_evaluator.py" <<'PYTHON'
from aodh import evaluator
from aodh.cmd import alarm
from stevedore import named


def load(namespace, **options):
    return named.NamedExtensionManager(namespace, ["gnocchi_aggregation_by_resources_threshold"], **options)


def assigned(self, every=evaluator.AlarmEvaluationService._assigned_alarms):
    return [found for found in every(self) if found.rule.get("metric") == "peer.load"]


evaluator.extension = type("Loader", (), {"ExtensionManager": staticmethod(load)})
evaluator.AlarmEvaluationService._assigned_alarms = assigned
if __name__ == "__main__":
    alarm.evaluator()
PYTHON

export PYTHONPATH=$PYTHONPATH:$DATA/aodh
# Its module for WSGI takes no options, and looks in the usual places.
ln -sf "$ETC/aodh.conf" "$HOME/aodh.conf"
new_database aodh
start aodh-gnocchi "$BIN/python" -m peer_serve peer_gnocchi "${PORT[aodh-gnocchi]}"
enlist gnocchi metric "http://127.0.0.1:${PORT[aodh-gnocchi]}"
step aodh-manage "$AODH/bin/aodh-dbsync"
start aodh-api "$AODH/bin/python" -m peer_serve aodh.wsgi.api "${PORT[aodh-api]}"
start aodh-evaluator "$AODH/bin/python" -m peer_evaluator
start aodh-notifier "$AODH/bin/aodh-notifier"
enlist aodh alarming "http://127.0.0.1:${PORT[aodh-api]}"
await aodh-gnocchi
await aodh-api
