"""Times Homeport's transcription beside faster-whisper's, on the same weights and audio.

Needs ffmpeg and Debian's pocketsphinx-testdata. `cargo xtask bench speech` installs the rest and runs it.
Both engines decode greedily on every core, with word times, and loading the model counts.
faster-whisper runs in int8, is told the language, and is not charged for starting Python.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel, decode_audio
from safetensors.numpy import load_file
from tokenizers import Tokenizer

SPEECH = Path("/usr/share/pocketsphinx/test/data")
BOOK = SPEECH / "librivox/transcription"
CARDS = SPEECH / "cards/cards.transcription"
HISS = "anoisesrc=c=pink:a=0.03:r=16000:seed=1[n];[0][n]amix=duration=first"
# Each row's name, what is said in it, its ffmpeg filter, and in how many random orders of the clips.
# One word is 0.6% of a minute and hangs on where a window ends, so many orders say more than one.
RECORDINGS = [
    ("short", [BOOK], "anull", 0),
    ("minute", [BOOK, CARDS, BOOK], "anull", 0),
    ("noisy", [BOOK, CARDS, BOOK], HISS, 0),
    ("long", [BOOK, CARDS] * 5, "anull", 0),
    ("shuffled", [BOOK, CARDS, BOOK], "anull", 10),
]
SPELLED = {"mr": "mister", "4": "four", "5": "five", "7": "seven", "8": "eight", "10": "ten"}


@dataclass
class Run:
    text: str
    cpu: float
    wall: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/homeport"))
    parser.add_argument("--size", choices=["tiny", "base", "small"], default="base")
    parser.add_argument("--seed", type=int, default=random.randrange(2**32))
    parser.add_argument("--models", type=Path, default=Path("target/speech-models"), help="kept between runs")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        options.models.mkdir(parents=True, exist_ok=True)
        (home / "models").symlink_to(options.models.resolve())
        (home / "audio").mkdir()
        config = f'[voicememos]\npath = "{home}/audio"\n[speech]\nmodel = "{options.size}"\n'
        (home / "config.toml").write_text(config)
        homeport(options.binary, home, "model", "fetch")
        converted = convert(options.models / f"whisper-{options.size}")
        engines = {
            "Homeport": partial(run_homeport, options.binary, home),
            "faster-whisper": partial(run_peer, converted),
        }
        print(f"whisper-{options.size}, {os.cpu_count()} cores, seed {options.seed}\n")
        print("| Audio | Engine | CPU s | CPU against faster-whisper | Word errors | Times real time |")
        print("|---|---|---|---|---|---|")
        shuffler = random.Random(options.seed)
        for name, parts, effect, shuffles in RECORDINGS:
            clips = clips_in(parts)
            orders = [shuffler.sample(clips, len(clips)) for _ in range(shuffles)] or [clips]
            paths = [home / f"audio/{name}-{number}.m4a" for number in range(len(orders))]
            said = {path: record(path, order, effect) for path, order in zip(paths, orders, strict=True)}
            compare(engines, name, said)


def compare(engines: Mapping[str, Callable[[Path], Run]], row: str, said: Mapping[Path, str]) -> None:
    seconds = sum(len(decode_audio(str(audio))) for audio in said) / 16_000
    # The engines take turns, so that other load falls on both.
    runs = {audio: {name: engine(audio) for name, engine in engines.items()} for audio in said}
    cpu = {name: sum(run[name].cpu for run in runs.values()) for name in engines}
    for name in engines:
        wall = sum(run[name].wall for run in runs.values())
        errors = sum(word_error_rate(said[audio], run[name].text) for audio, run in runs.items()) / len(runs)
        print(
            f"| {row}, {seconds:.0f} s | {name} | {cpu[name]:.2f} "
            f"| {cpu[name] / cpu['faster-whisper']:.2f} | {errors:.1%} | {seconds / wall:.1f} |",
            flush=True,
        )


def clips_in(parts: list[Path]) -> list[tuple[str, Path]]:
    """What is said in each clip, and its file."""
    return [
        (said, part.with_name(f"{name}.wav"))
        for part in parts
        for said, name in re.findall(r"<s>(.*)</s> \((.*)\)", part.read_text())
    ]


def record(audio: Path, clips: list[tuple[str, Path]], effect: str) -> str:
    """Joins the clips into one AAC file, and returns what is said in it."""
    playlist = audio.with_suffix(".txt")
    playlist.write_text("".join(f"file '{path}'\n" for _, path in clips))
    source = ["-f", "concat", "-safe", "0", "-i", str(playlist), "-filter_complex", effect]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *source, "-ar", "48000", "-b:a", "64k", audio], check=True)
    return " ".join(said for said, _ in clips)


def homeport(binary: Path, home: Path, *arguments: str) -> str:
    environment = os.environ | {"HOMEPORT_HOME": str(home)}
    return subprocess.check_output([binary, *arguments], env=environment, text=True)


def run_homeport(binary: Path, home: Path, audio: Path) -> Run:
    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    shutil.rmtree(home / "transcripts", ignore_errors=True)
    cpu, wall = children_cpu(), time.perf_counter()
    result = homeport(binary, home, "call", "voicememos_transcript", json.dumps({"id": audio.name}), "--raw")
    cpu, wall = children_cpu() - cpu, time.perf_counter() - wall
    return Run(json.loads(result[result.index("{") : result.rindex("}") + 1])["text"], cpu, wall)


def run_peer(model: Path, audio: Path) -> Run:
    cpu, wall = time.process_time(), time.perf_counter()
    engine = WhisperModel(str(model), device="cpu", compute_type="int8", cpu_threads=os.cpu_count() or 1)
    segments, _ = engine.transcribe(
        str(audio),
        language="en",
        beam_size=1,
        temperature=0,
        condition_on_previous_text=False,
        word_timestamps=True,
    )
    text = "".join(segment.text for segment in segments)
    return Run(text, time.process_time() - cpu, time.perf_counter() - wall)


def word_error_rate(said: str, heard: str) -> float:
    expected, got = (
        [SPELLED.get(word, word) for word in re.findall(r"[\w']+", text.lower())] for text in (said, heard)
    )
    edits = list(range(len(got) + 1))
    for row, wanted in enumerate(expected, 1):
        above, edits = edits, [row]
        for column, word in enumerate(got):
            edits.append(min(above[column] + (word != wanted), above[column + 1] + 1, edits[column] + 1))
    return edits[-1] / len(expected)


def convert(source: Path) -> Path:
    """OpenAI's weights in CTranslate2's format. Its own converter would need PyTorch."""
    target = source.with_name(f"{source.name}-ctranslate2")
    if (target / "tokenizer.json").exists():
        return target
    shape = json.loads((source / "config.json").read_text())
    generation = json.loads((source / "generation_config.json").read_text())
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    with urllib.request.urlopen(f"{hub}/openai/{source.name}/resolve/main/tokenizer.json") as response:
        tokenizer = response.read().decode()

    layers, heads = shape["encoder_layers"], shape["encoder_attention_heads"]
    spec = ctranslate2.specs.WhisperSpec(layers, heads, layers, heads)
    copy_weights(spec, load_file(source / "model.safetensors"))
    ids = Tokenizer.from_str(tokenizer).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    tokens += [f"<|{tick / 50:.2f}|>" for tick in range(shape["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir(exist_ok=True)
    spec.save(str(target))
    (target / "tokenizer.json").write_text(tokenizer)
    return target


def copy_weights(spec: ctranslate2.specs.WhisperSpec, tensors: dict[str, np.ndarray]) -> None:
    def layer(part: Any, *names: str) -> None:
        weights = [tensors[f"model.{name}.weight"] for name in names]
        zeros = np.zeros(len(weights[0]), np.float32)
        part.weight = np.concatenate(weights)
        part.bias = np.concatenate([tensors.get(f"model.{name}.bias", zeros) for name in names])

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = tensors[f"model.{name}.weight"], tensors[f"model.{name}.bias"]

    def attention(part: Any, name: str, *fused: str) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(part.linear, [*fused, "out"], strict=True):
            layer(linear, *(f"{name}.{projection}_proj" for projection in group.split()))

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = tensors[f"model.{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for index, block in enumerate(stack.layer):
            name = f"{side}.layers.{index}"
            attention(block.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                attention(block.attention, f"{name}.encoder_attn", "q", "k v")
            norm(block.ffn.layer_norm, f"{name}.final_layer_norm")
            layer(block.ffn.linear_0, f"{name}.fc1")
            layer(block.ffn.linear_1, f"{name}.fc2")
    layer(spec.encoder.conv1, "encoder.conv1")
    layer(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = tensors["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = tensors["model.decoder.embed_tokens.weight"]


if __name__ == "__main__":
    main()
