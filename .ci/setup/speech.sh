# shellcheck shell=bash
# Recorded and synthetic speech, and an encoder. The tests download their Whisper models into SPEECH_MODELS.
export SPEECH_MODELS="$TOOLS/speech-models" SPEECH_SAMPLES=/usr/share/pocketsphinx/test/data
mkdir -p "$SPEECH_MODELS"
if ! { [ -d "$SPEECH_SAMPLES" ] && command -v ffmpeg && command -v espeak-ng; } >/dev/null; then
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --no-install-recommends espeak-ng ffmpeg pocketsphinx-testdata
fi
