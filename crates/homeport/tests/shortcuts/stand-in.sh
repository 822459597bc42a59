#!/bin/sh
# Stands in for Apple's `shortcuts`. It logs its arguments beside itself, and a file `fault` there makes it fail.
here=$(dirname "$0")
printf '%s\n' "$@" >"$here/arguments"
fault=$(cat "$here/fault" 2>/dev/null)
if [ "$fault" = refuse ]; then
    echo "not now" >&2
    exit 1
fi

command=$1
while [ $# -gt 0 ]; do
    case $1 in
    --input | --input-path) input=$2 ;;
    --output | --output-path) output=$2 ;;
    --folders) command=folders ;;
    --)
        command="run $2"
        break
        ;;
    esac
    shift
done

case $command in
sign) { [ "$fault" = garble ] || printf AEA1 && cat "$input"; } >"$output" ;;
list) echo "Echo (loud) (0A1B2C3D-0000-4000-8000-00000000000F)" ;;
folders) printf 'Home\nWork\n' ;;
"run Fail")
    echo "it broke" >&2
    exit 3
    ;;
"run Flood") yes | head -c 1000000 ;;
"run Hang")
    for _ in $(seq 200); do
        echo >>"$here/heartbeat"
        sleep 0.1
    done &
    wait
    ;;
*) cat "$input" >"$output" ;;
esac
