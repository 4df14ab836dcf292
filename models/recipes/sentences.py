"""Rebuild the vectors of the sentences that SigLIP compares pictures with: python -m models.recipes.sentences

It fetches the whole 1.5 GB model, and needs the `reference` extra. A scan needs neither.
"""

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from models.recipes.photos import MODELS
from vidaudit.vision.store import manifest
from vidaudit.weights import SUFFIX, save_weights

SENTENCES = {
    "phone_call": [
        "a driver talking on a mobile phone held to the ear",
        "a person making a phone call",
        "a person holding a smartphone against their ear",
    ],
    "phone_use": [
        "a driver texting on a smartphone",
        "a person looking at a mobile phone in their hand",
        "a person holding a smartphone in front of them",
    ],
    "eating_drinking": [
        "a driver drinking from a bottle",
        "a person drinking from a cup",
        "a person drinking from a can or a flask",
        "a person eating food",
        "a driver biting into a snack",
    ],
    "smoking": [
        "a driver smoking a cigarette",
        "a person with a cigarette in their mouth",
        "a person holding a cigarette between their fingers",
    ],
    "yawn": [
        "a tired driver yawning",
        "a person yawning with the mouth wide open",
        "a sleepy person covering a yawn with their hand",
    ],
    "mouth_open": [
        "a person talking",
        "a person laughing",
        "a person singing or shouting",
    ],
    "mouth_covered": [
        "a person with a hand over their mouth",
        "a person wearing a face mask",
    ],
    "nothing": [
        "a driver watching the road",
        "a person driving with both hands on the steering wheel",
        "a person with a calm face and a closed mouth",
        "a driver looking to the side",
        "a person looking down",
        "a person asleep with their eyes closed",
        "a person scratching their head",
        "a person rubbing their eye",
        "a person resting their cheek on their hand",
        "a person touching their face with an empty hand",
        "a person with a face mask pulled down under the chin",
        "a person wearing a headset or earphones",
        "an empty car seat",
    ],
}


def vectors() -> dict[str, np.ndarray]:
    """Each of such a length that its product with a picture's unit vector is a logit."""
    source = manifest()["sources"]["siglip"]
    tokenizer = AutoTokenizer.from_pretrained(source["repo"], revision=source["commit"])
    model = AutoModel.from_pretrained(source["repo"], revision=source["commit"]).eval()
    torch.set_num_threads(1)  # or sums differ with the number of cores

    @torch.no_grad()
    def embed(sentences: list[str]) -> np.ndarray:
        texts = [f"a photo of {sentence}." for sentence in sentences]
        tokens = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
        unit = torch.nn.functional.normalize(model.text_model(tokens).pooler_output)
        return (unit * model.logit_scale.exp()).numpy().astype(np.float16)

    return {name: embed(sentences) for name, sentences in SENTENCES.items()}


if __name__ == "__main__":
    save_weights(MODELS / "opinion" / f"sentences{SUFFIX}", vectors(), {"sentences": SENTENCES})
