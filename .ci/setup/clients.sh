# shellcheck shell=bash
# The official MCP clients for Python and TypeScript, the Inspector and the conformance suite.
export CLIENTS_PYTHON="$TOOLS/mcp-python/bin/python" CLIENTS_NODE="$TOOLS/mcp-node"
if ! "$CLIENTS_PYTHON" -c 'import jsonschema, mcp' 2>/dev/null; then
    python3 -m venv "$TOOLS/mcp-python"
    "$CLIENTS_PYTHON" -m pip install --quiet mcp==2.4.1
fi
if [ ! -x "$CLIENTS_NODE/bin/node" ]; then
    micromamba create --quiet --yes --prefix "$CLIENTS_NODE" --channel conda-forge nodejs=24
fi
if [ ! -x "$CLIENTS_NODE/node_modules/.bin/conformance" ]; then
    PATH="$CLIENTS_NODE/bin:$PATH" npm install --prefix "$CLIENTS_NODE" --silent --save-exact --ignore-scripts --no-audit \
        @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/inspector@2.19.0 \
        @modelcontextprotocol/conformance@0.2.0-alpha.12
fi
