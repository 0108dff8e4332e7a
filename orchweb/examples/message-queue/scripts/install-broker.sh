#!/bin/sh
# Configures one broker, on the port base_port + broker_id.
set -eu

for number in "$broker_id" "$base_port"; do
  case $number in
    '' | *[!0-9]*) echo "error: broker_id and base_port must be whole numbers" >&2; exit 64 ;;
  esac
done
port=$((base_port + broker_id))

echo "unpacking the broker"
mkdir -p broker/data
cat > broker/reserved-ports <<'PORTS'
22 sshd
9100 node-exporter
9101 haproxy-exporter
PORTS
sleep 2

printf 'writing broker.conf: id=%s listen=%s:%s secret=%s\n' "$broker_id" "$address" "$port" "$secret"
printf 'id=%s\nlisten=%s:%s\n' "$broker_id" "$address" "$port" > broker/broker.conf
sleep $((1 + broker_id % 3))

echo "checking port $port"
while read -r reserved owner; do
  if [ "$reserved" = "$port" ]; then
    printf 'error: broker %s cannot listen on %s:%s\n' "$broker_id" "$address" "$port" >&2
    echo "port $port is reserved for $owner" >&2
    echo "choose a base_port that leaves room, such as 9200" >&2
    exit 98
  fi
done < broker/reserved-ports

echo "broker $broker_id is ready"
printf '%s:%s' "$address" "$port" > "$heat_outputs_path.endpoint"
