"""Writes SmolLM2-135M-Instruct as a GGUF file at the given path. llama.cpp's own converter would need PyTorch."""

import json
import os
import sys
import urllib.request
from pathlib import Path

import gguf
import numpy as np
import safetensors

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def main(target: Path) -> None:
    config = json.loads(download("config.json"))
    unfinished = target.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, config["bos_token_id"], config["eos_token_id"])
    add_weights(writer, config["num_hidden_layers"], config["hidden_size"] // config["num_attention_heads"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


def download(name: str) -> bytes:
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    with urllib.request.urlopen(f"{hub}/{MODEL}/resolve/main/{name}", timeout=300) as response:
        return bytes(response.read())


def add_tokenizer(writer: gguf.GGUFWriter, first: int, last: int) -> None:
    tokenizer = json.loads(download("tokenizer.json"))
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    kinds = [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(first)
    writer.add_eos_token_id(last)
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(download("tokenizer_config.json"))["chat_template"])


def add_weights(writer: gguf.GGUFWriter, layers: int, head_size: int) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, tensor in safetensors.deserialize(download("model.safetensors")):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, and Hugging Face its two halves.
            values = values.reshape(-1, 2, head_size // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        stored = values.astype(np.float16) if values.ndim == 2 else values
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
