# Sourced by scripts that need a lab to themselves. It starts one beside any that is running, and stops it on exit.
lab=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
usual_home=${LAB_HOME:-${TMPDIR:-/tmp}/kube-lab}
export LAB_HOME=$usual_home-private LAB_PORT=$((${LAB_PORT:-16443} + 1))
# Both labs use one copy of the programs.
LAB_HOME=$usual_home "$lab/cluster" install
mkdir -p "$LAB_HOME"
ln -sfn "$usual_home/tools" "$LAB_HOME/tools"
trap '"$lab/cluster" down' EXIT
"$lab/cluster" down
eval "$("$lab/cluster" up)"
