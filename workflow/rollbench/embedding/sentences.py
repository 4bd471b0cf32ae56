"""A frozen sentence model of transformers, from a folder of its files.

A change here names every embedding of texts anew, so that all are made again.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from rollbench.base.errors import UserError

#: A longer text is cut here.
MOST_TOKENS = 128
#: Tokens in a batch: few enough on a CPU to stay in its cache, and enough on a GPU to fill it.
_CPU_TOKENS, _GPU_TOKENS = 1 << 10, 1 << 15


class SentenceModel:
    """Features are the mean of the tokens' last states, or the first token's if the model says so."""

    def __init__(self, folder: Path, device: torch.device | str = "cpu") -> None:
        try:
            from transformers import AutoModel, AutoTokenizer
            from transformers.utils.logging import disable_progress_bar
        except ModuleNotFoundError:
            raise UserError("A sentence model needs one more package: pip install transformers") from None
        disable_progress_bar()
        self.device = torch.device(device)
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            network = AutoModel.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
            self.network = network.eval().requires_grad_(False).to(self.device)
            pooling = folder / "1_Pooling/config.json"
            stated = json.loads(pooling.read_bytes()) if pooling.is_file() else {}
            self.takes_first_token = bool(stated.get("pooling_mode_cls_token"))
            self.width = self._features(self._tokens(["a", "a a"])).shape[1]
        except Exception as error:  # Thousands of models fail in as many ways.
            reason = str(error).strip().partition("\n")[0]
            raise UserError(f"The model in {folder} does not embed text ({reason}).") from None

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        most = min(MOST_TOKENS, self.tokenizer.model_max_length)
        return list(self.tokenizer(list(texts), truncation=True, max_length=most)["input_ids"])

    @torch.inference_mode()
    def _features(self, tokens: list[list[int]]) -> np.ndarray:
        batch = self.tokenizer.pad({"input_ids": tokens}, return_tensors="pt").to(self.device)
        states = self.network(**batch).last_hidden_state
        pooled = (
            states[:, 0] if self.takes_first_token else (states * batch["attention_mask"][..., None]).sum(1)
        )
        return torch.nn.functional.normalize(pooled).cpu().numpy()

    def embed(self, texts: Sequence[str], on_progress: Callable[[int], object] | None = None) -> np.ndarray:
        """Float32 (texts, width), with rows of length 1. `on_progress` hears how many more are done."""
        features = np.empty((len(texts), self.width), dtype=np.float32)
        tokens = self._tokens(texts) if len(texts) else []
        # Texts of like length share a batch, so that little of it is padding.
        waiting = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        room = _CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS
        while waiting:
            count = max(1, room // max(1, len(tokens[waiting[-1]])))
            rows = waiting[-count:]
            del waiting[-count:]
            features[rows] = self._features([tokens[row] for row in rows])
            if on_progress:
                on_progress(len(rows))
        if not np.isfinite(features).all():
            raise UserError("The sentence model gives NaN or infinity. Check its weights.")
        return features
