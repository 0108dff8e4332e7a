# Heat behind the cloud's Keystone: the convergence engine, heat-api and heat-api-cfn, with trusts and a
# domain for its stacks' users. It has Heat's defaults, but for the waits that only slow a test down.
#
#   OPENSTACK_PEER_HEAT_PORT, OPENSTACK_PEER_HEAT_CFN_PORT

PORT[heat-api]=${OPENSTACK_PEER_HEAT_PORT:-18014}
PORT[heat-cfn]=${OPENSTACK_PEER_HEAT_CFN_PORT:-18010}
HEAT=$DIR/venv-heat

# yaql 3 dropped format(), and yaql 2 needs pkg_resources.
install_extra heat openstack-heat==27.0.1 yaql==2.0.1 'setuptools<81'

service_conf heat ec2authtoken <<CONF
num_engine_workers = 1
rpc_response_timeout = 300
plugin_dirs = $DATA/heat/plugins
environment_dir = $DATA/heat/environment.d
template_dir = $DATA/heat/templates
stack_user_domain_name = heat
stack_domain_admin = heat
stack_domain_admin_password = heat
heat_metadata_server_url = http://127.0.0.1:${PORT[heat-cfn]}
heat_waitcondition_server_url = http://127.0.0.1:${PORT[heat-cfn]}/v1/waitcondition
enable_stack_abandon = true
enable_stack_adopt = true
action_retry_limit = 0

[ec2authtoken]
endpoint_override = ${AUTH_URL%/v3}

[trustee]
auth_type = password
auth_url = $AUTH_URL
username = service
password = service
user_domain_id = default

[clients_keystone]
auth_uri = $AUTH_URL

[paste_deploy]
api_paste_config = $HEAT/etc/heat/api-paste.ini
CONF

mkdir -p "$DATA"/heat/{plugins,environment.d,templates}
# The names that Heat maps by default, without the two templates that it looks for in /etc.
grep -v file:// "$HEAT/etc/heat/environment.d/default.yaml" >"$DATA/heat/environment.d/default.yaml"

cat >"$DATA/heat/plugins/adjustments.py" <<'PYTHON'
import time
import types

from heat.engine import stack

# Heat waits a second after it starts each independent resource.
stack.time = types.SimpleNamespace(**{**vars(time), "sleep": lambda _: time.sleep(0)})
PYTHON

cat >"$DATA/heat/seed.py" <<'PYTHON'
import openstack

keystone = openstack.connect(cloud="admin").identity
keystone.find_role("heat_stack_user") or keystone.create_role(name="heat_stack_user")
domain = keystone.find_domain("heat") or keystone.create_domain(name="heat")
user = keystone.find_user("heat", domain_id=domain.id)
user = user or keystone.create_user(name="heat", password="heat", domain_id=domain.id)
keystone.assign_domain_role_to_user(domain, user, keystone.find_role("admin"))
PYTHON

new_database heat
step heat-manage "$HEAT/bin/heat-manage" --config-file "$ETC/heat.conf" db_sync
start heat-engine "$HEAT/bin/heat-engine" --config-file "$ETC/heat.conf"
start heat-api "$HEAT/bin/python" -m peer_serve heat.wsgi.api "${PORT[heat-api]}" --config-file "$ETC/heat.conf"
start heat-cfn "$HEAT/bin/python" -m peer_serve heat.wsgi.cfn "${PORT[heat-cfn]}" --config-file "$ETC/heat.conf"
step seed "$BIN/python" "$DATA/heat/seed.py"
enlist heat orchestration "http://127.0.0.1:${PORT[heat-api]}/v1/%(project_id)s"
enlist heat-cfn cloudformation "http://127.0.0.1:${PORT[heat-cfn]}/v1"
await heat-api
await heat-cfn
await heat-engine has_rows heat.service
