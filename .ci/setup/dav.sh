# shellcheck shell=bash
# Two DAV servers to test against, which run as separate programs, and an independent client.
export DAV_PROGRAMS="$TOOLS/dav/bin"
if ! "$DAV_PROGRAMS/python" -c 'import caldav, radicale, xandikos' 2>/dev/null; then
    python3 -m venv "$TOOLS/dav"
    "$DAV_PROGRAMS/python" -m pip install --quiet radicale==3.9.4 xandikos==0.4.11 caldav==3.7.0
fi
