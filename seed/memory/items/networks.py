"""A model in a local folder, run by the library that its files are for.

`onnx/model.onnx` is run by ONNX Runtime, which is small. `model.safetensors` is run by Transformers,
which needs PyTorch. Neither is allowed to download anything, or to run code from the folder.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tokenizers
from numpy.typing import NDArray

from seedwire.errors import Invalid

Head = Literal["", "ForSequenceClassification", "ForTokenClassification"]
Floats = NDArray[np.float32]
Feed = dict[str, NDArray[np.int64]]

_GRAPH, _WEIGHTS = "onnx/model.onnx", "model.safetensors"


class Network:
    """Takes token ids, and gives the model's first output."""

    def __init__(self, folder: Path, head: Head, setting: str) -> None:
        is_onnx = (folder / _GRAPH).is_file()
        self._file = folder / (_GRAPH if is_onnx else _WEIGHTS)
        if not self._file.is_file():
            raise Invalid(
                f"{folder} has neither {_GRAPH} nor {_WEIGHTS}: download the model there, "
                f"or choose another with `deepseed memory configure --{setting}`"
            )
        self._run = loading(
            folder, lambda: _by_onnx(folder) if is_onnx else _by_torch(folder, head)
        )

    def fingerprint(self) -> str:
        with self._file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def __call__(self, ids: Sequence[int], segments: Sequence[int] | None = None) -> Floats:
        """One text at a time: on one thread, a batch only adds the work of its padding."""
        row = np.array([ids], np.int64)
        feed = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": row * 0 if segments is None else np.array([segments], np.int64),
        }
        output: Floats = self._run(feed)[0]
        return output


def loading(folder: Path, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except ModuleNotFoundError:
        raise
    except Exception as error:  # none of these libraries has a base class for its errors
        raise Invalid(
            f"cannot load the model in {folder} ({error}): download its files again"
        ) from None


def _by_onnx(folder: Path) -> Callable[[Feed], Any]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one sentence is too little to share out
    session = onnxruntime.InferenceSession(folder / _GRAPH, options, ["CPUExecutionProvider"])
    inputs = [entry.name for entry in session.get_inputs()]
    return lambda feed: session.run(None, {name: feed[name] for name in inputs})[0]


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Its settings are the whole program's, so they are put back."""
    verbosity, has_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bar:
            logging.enable_progress_bar()


def _by_torch(folder: Path, head: Head) -> Callable[[Feed], Any]:
    import torch
    import transformers

    with _quiet(transformers.logging):
        model, report = getattr(transformers, f"AutoModel{head}").from_pretrained(
            folder,
            local_files_only=True,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            dtype=torch.float32,
        )
    # It would fill in what is missing at random. Nothing here reads an embedder's pooler.
    if any(head or not name.startswith("pooler.") for name in report["missing_keys"]):
        raise ValueError("it is a model for another task")
    has_segments, threads = getattr(model.config, "type_vocab_size", 0) > 1, torch.get_num_threads()

    def run(feed: Feed) -> Any:
        wanted = (name for name in feed if has_segments or name != "token_type_ids")
        torch.set_num_threads(1)  # a pool of threads would not survive a server's fork
        try:
            with torch.inference_mode():
                return model(**{name: torch.from_numpy(feed[name]) for name in wanted})[0].numpy()
        finally:
            torch.set_num_threads(threads)

    return run


def encoder(tokenizer: Any, most: int) -> Callable[..., Any]:
    """Encodes a text or a pair, cut to `most` tokens. Transformers needs `tokenizers` below 1."""
    if hasattr(tokenizer, "compile"):
        compiled, cut = tokenizer.compile(), vars(tokenizers)["Truncation"](most)
        return lambda *texts: compiled.encode(
            texts if len(texts) > 1 else texts[0], padding=None, truncation=cut
        )
    tokenizer.no_padding()
    tokenizer.enable_truncation(most)
    return lambda *texts: tokenizer.encode(*texts)


def folder_encoder(folder: Path, most: int) -> Callable[..., Any]:
    path = str(folder / "tokenizer.json")
    if not Path(path).is_file():
        raise Invalid(f"{folder} lacks tokenizer.json: download it with the model")
    return encoder(loading(folder, lambda: tokenizers.Tokenizer.from_file(path)), most)
