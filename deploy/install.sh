#!/bin/sh
# Install a node into a new folder, without the packages that can decrypt a seed. The image runs this too.
#     deploy/install.sh FOLDER [EXTRAS]
set -eu
[ $# -gt 0 ] || { echo "usage: $0 FOLDER [EXTRAS, such as scale,collective]" >&2; exit 2; }
[ ! -e "$1" ] || { echo "$1 exists, and is never replaced: choose another folder" >&2; exit 2; }
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    { echo "Deep Seed needs Python 3.11 or later: set PYTHON to one." >&2; exit 2; }

umask 022 # the node runs as another user
target=$1
trap 'rm -rf "$target"' EXIT # half an installation might still hold `seed`
trap 'exit 130' INT TERM
"$python" -m venv "$target"
"$target/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
    --constraint "$checkout/constraints.txt" "$checkout${2:+[$2]}"
rm -r "$target"/lib/python*/site-packages/seed "$target"/lib/python*/site-packages/conformance
# This compiles what a node imports, which it cannot do for itself in a read-only folder.
"$target/bin/python" -I -c 'import seedwire.cli.main, shardnode.commands.node, shardnode.process.service, shardnode.process.metrics'
trap - EXIT
