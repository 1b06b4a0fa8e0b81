"""Ways to look at a store from outside, and to find the evaluation data."""

import hashlib
import hmac
import importlib.util
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

ROOT = Path(__file__).parents[2]
PAGE, RESERVE = 4096, 80


def texts(found):
    return [entry.text for entry in found]


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the evaluation data {name} is not beside this checkout")
    return path


def model_folder(name, *needed):
    """A model that was downloaded earlier: the tests never download one."""
    hub = pytest.importorskip("huggingface_hub")
    paths = [hub.try_to_load_from_cache(name, file) for file in needed]
    if not all(isinstance(path, str) for path in paths):
        pytest.skip(f"run `hf download {name} {' '.join(needed)}` first")
    return str(Path(paths[0]).parent)


def embedding_model():
    return model_folder("Xenova/all-MiniLM-L6-v2", "tokenizer.json", "onnx/model.onnx")


def _heavy_model(name, vocabulary):
    if not importlib.util.find_spec("transformers"):
        pytest.skip("install the `models` extra first")
    return model_folder(name, "config.json", vocabulary, "model.safetensors")


def multilingual_model():
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    return _heavy_model(name, "tokenizer.json")


def rerank_model():
    return _heavy_model("cross-encoder/ms-marco-MiniLM-L6-v2", "tokenizer.json")


def names_model():
    return _heavy_model("dslim/bert-base-NER", "vocab.txt")


def store_key(host):
    (path,) = host.glob("*.key")
    return path.read_bytes()[-32:]


def decrypted(path, key):
    """Every byte of every page of a SQLCipher file, free space too. Empty if the key is wrong."""
    data = path.read_bytes()
    if len(data) < PAGE:
        return b""
    mac_key = hashlib.pbkdf2_hmac("sha512", key, bytes(b ^ 0x3A for b in data[:16]), 2, 32)
    signed = data[16 : PAGE - 64] + (1).to_bytes(4, "little")
    if hmac.digest(mac_key, signed, "sha512") != data[PAGE - 64 : PAGE]:
        return b""
    pages = []
    for start in range(0, len(data), PAGE):
        page = data[start : start + PAGE]
        cipher = Cipher(algorithms.AES(key), modes.CBC(page[-RESERVE : -RESERVE + 16]))
        pages.append(cipher.decryptor().update(page[0 if start else 16 : -RESERVE]))
    return b"".join(pages)


def readable(folder):
    """All that a folder yields, with every 32 bytes of its small files tried as a key."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    contents = [path.read_bytes() for path in paths]
    keys = {
        data[start : start + 32]
        for data in contents
        if len(data) < PAGE
        for start in range(len(data) - 31)
    }
    stores = [path for path in paths if path.stat().st_size % PAGE == 0]
    return b"".join(contents + [decrypted(path, key) for path in stores for key in keys])
