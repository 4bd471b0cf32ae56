"""A frozen sentence model, from a folder of its files.

A change here names every embedding of the benchmark's texts anew, so that all are made again.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from rollbench.base.errors import UserError
from rollbench.base.wording import how_to_install

#: Where the benchmark cuts a text, as saved models of versions 1 and 2 do.
SHORT = 128
#: Characters in a batch: few enough on a CPU to stay in its cache, and enough on a GPU to fill it.
_CPU_CHARACTERS, _GPU_CHARACTERS = 1 << 12, 1 << 17
_CHARACTERS_A_TOKEN = 4
_COUNTED_AT_ONCE = 64
_USUAL_LIMIT, _HUGE = 512, 10**9


class TextEmbedder(ABC):
    network: Any
    tokenizer: Any
    #: What the model puts before every text.
    prompt = ""
    #: A longer text is cut here.
    most_tokens: float

    def __init__(self, folder: Path) -> None:
        try:
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            self._load(folder)
            self.width = self._features(["a", "a a"]).shape[1]
        except Exception as error:  # Thousands of models fail in as many ways.
            if isinstance(error, ModuleNotFoundError) and str(error.name).endswith("transformers"):
                raise UserError(f"A sentence model needs the extra hf. {how_to_install('hf')}") from None
            reason = str(error).strip().partition("\n")[0]
            raise UserError(f"The model in {folder} does not embed text ({reason}).") from None

    @abstractmethod
    def _load(self, folder: Path) -> None: ...

    @abstractmethod
    def _features(self, texts: list[str]) -> np.ndarray: ...

    @property
    def device(self) -> torch.device:
        return self.network.device

    def to(self, device: torch.device | str) -> Self:
        self.network.to(device)
        return self

    def embed(self, texts: Sequence[str], on_progress: Callable[[int], object] | None = None) -> np.ndarray:
        """Float32 (texts, width). `on_progress` hears how many more are done."""
        features = np.empty((len(texts), self.width), dtype=np.float32)
        # Texts of like length share a batch, so that little of it is padding.
        waiting = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        room = _CPU_CHARACTERS if self.device.type == "cpu" else _GPU_CHARACTERS
        while waiting:
            longest = min(len(texts[waiting[-1]]), _CHARACTERS_A_TOKEN * self.most_tokens)
            count = math.ceil(room / max(longest, 16))
            rows = waiting[-count:]
            del waiting[-count:]
            features[rows] = self._features([texts[row] for row in rows])
            if on_progress:
                on_progress(len(rows))
        if not np.isfinite(features).all():
            raise UserError("The sentence model gives NaN or infinity. Check its weights.")
        return features

    def are_cut(self, texts: Sequence[str]) -> np.ndarray:
        """Which of the texts have more tokens than the model reads."""
        cut = np.zeros(len(texts), dtype=bool)
        if self.most_tokens < math.inf:
            for start in range(0, len(texts), _COUNTED_AT_ONCE):
                some = [self.prompt + text for text in texts[start : start + _COUNTED_AT_ONCE]]
                tokens = self.tokenizer(some, truncation=True, max_length=self.most_tokens + 1)
                cut[start : start + len(some)] = [len(own) > self.most_tokens for own in tokens["input_ids"]]
        return cut


class SentenceModel(TextEmbedder):
    """What sentence-transformers gives: the model's own pooling, further layers, prompt and length."""

    def _load(self, folder: Path) -> None:
        from sentence_transformers import SentenceTransformer

        self.network = SentenceTransformer(
            str(folder),
            device="cpu",
            trust_remote_code=False,
            local_files_only=True,
            model_kwargs={"dtype": torch.float32},
        )
        # A tokenizer without a limit states a huge one, and attention to a whole book would fill the memory.
        if _HUGE < (self.network.max_seq_length or 0) < math.inf:
            self.network.max_seq_length = _USUAL_LIMIT
        self.most_tokens = self.network.max_seq_length or math.inf
        self.tokenizer = self.network.tokenizer
        self.prompt = self.network.prompts.get(self.network.default_prompt_name, "")

    def _features(self, texts: list[str]) -> np.ndarray:
        return self.network.encode(texts, batch_size=len(texts), show_progress_bar=False)


class BenchmarkModel(SentenceModel):
    """Every model reads equally little of a text, and gives rows of length 1."""

    def _load(self, folder: Path) -> None:
        super()._load(folder)
        if SHORT < self.most_tokens < math.inf:
            self.most_tokens = self.network.max_seq_length = SHORT

    def _features(self, texts: list[str]) -> np.ndarray:
        return torch.nn.functional.normalize(torch.from_numpy(super()._features(texts))).numpy()


class MeanOfTokens(TextEmbedder):
    """What saved models of versions 1 and 2 were trained on, whatever the sentence model's authors meant."""

    def _load(self, folder: Path) -> None:
        from transformers import AutoModel, AutoTokenizer

        self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self.network = AutoModel.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False).eval()
        self.most_tokens = min(SHORT, self.tokenizer.model_max_length)
        pooling = folder / "1_Pooling/config.json"
        stated = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
        self.takes_first_token = bool(stated.get("pooling_mode_cls_token"))

    @torch.inference_mode()
    def _features(self, texts: list[str]) -> np.ndarray:
        tokens = self.tokenizer(texts, truncation=True, max_length=self.most_tokens)["input_ids"]
        batch = self.tokenizer.pad({"input_ids": tokens}, return_tensors="pt").to(self.device)
        states = self.network(**batch).last_hidden_state
        pooled = (
            states[:, 0] if self.takes_first_token else (states * batch["attention_mask"][..., None]).sum(1)
        )
        return torch.nn.functional.normalize(pooled).cpu().numpy()
