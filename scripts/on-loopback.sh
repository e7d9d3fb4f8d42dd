#!/bin/sh
# Runs a command that starts servers, in a network namespace with only a loopback interface and the
# host name localhost. Without the privilege to create namespaces, the command runs directly, and
# must check the host name itself.
# usage: on-loopback.sh COMMAND [ARGUMENT]...
set -eu

unshare --net --uts true 2>/dev/null || exec "$@"
# Host name resolution fails unless an address other than 127.0.0.1 is configured.
exec unshare --net --uts sh -ec \
    'hostname localhost; ip link set lo up; ip address add 127.0.0.2/8 dev lo; exec "$@"' sh "$@"
