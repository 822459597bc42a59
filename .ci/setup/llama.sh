# shellcheck shell=bash
# A real llama-server, and a very small chat model for it.
export LLAMA_SERVER="$TOOLS/llama/bin/llama-server" LLAMA_MODEL="$TOOLS/smollm2.gguf"
if [ ! -x "$LLAMA_SERVER" ]; then
    micromamba create --quiet --yes --prefix "$TOOLS/llama" --channel conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f "$LLAMA_MODEL" ]; then
    python3 -m venv "$TOOLS/gguf"
    "$TOOLS/gguf/bin/python" -m pip install --quiet gguf==0.19.0 safetensors==0.8.0
    "$TOOLS/gguf/bin/python" "$(dirname "${BASH_SOURCE[0]}")/smollm2_gguf.py" "$LLAMA_MODEL"
fi
