"""Stress real models, and write a page for each. docs/evidence/real-data.md has the results.

These models need PyTorch, so they get an environment of their own:

    python -m venv .venv-torch
    .venv-torch/bin/pip install torch --index-url https://download.pytorch.org/whl/cpu
    .venv-torch/bin/pip install '.[stress]' 'transformers[serving]' scikit-image

    python examples/stress_real_models.py sentiment SST2_DEV.csv   # sentence, label
    python examples/stress_real_models.py digits
    python examples/stress_real_models.py photographs
    python examples/stress_real_models.py heart PATIENTS.csv       # UCI's fields, site, disease
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

import howsure as hs

CHECKLIST = Path(__file__).with_name("sentiment-checklist.toml")
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "clock", "coffee", "coins", "grass")
PHOTOGRAPHS += ("gravel", "hubble_deep_field", "moon", "rocket")


def sentiment(path: str) -> hs.stress.Stress:
    """DistilBERT on the sentences of SST-2, with paraphrases by FLAN-T5."""
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

    classify = pipeline(model="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    tokenizer = AutoTokenizer.from_pretrained("google/flan-t5-small")
    writer = AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-small")

    def distilbert(texts: list[str]) -> list[float]:
        answers = classify(texts, batch_size=len(texts))
        return [a["score"] if a["label"] == "POSITIVE" else 1 - a["score"] for a in answers]

    def flan_t5(texts: list[str]) -> list[str]:
        prompts = tokenizer(
            [f"Paraphrase: {each}" for each in texts], padding=True, return_tensors="pt"
        )
        with torch.inference_mode():
            written = writer.generate(**prompts, max_new_tokens=70, no_repeat_ngram_size=3)
        return tokenizer.batch_decode(written, skip_special_tokens=True)

    # Texts of like length make quicker batches.
    rows = pl.read_csv(path).sort(pl.col("sentence").str.len_chars(), maintain_order=True)
    paraphrase = hs.stress.perturbation("text.paraphrase", [1], model=flan_t5)
    tests = ["text", paraphrase, "text.names", "text.negation", CHECKLIST, hs.stress.Attack(50, 60)]
    return hs.stress.run(
        distilbert, rows["sentence"], rows["label"], tests=tests, margin=0.02, cache=True
    )


def digits() -> hs.stress.Stress:
    """Logistic regression against a random forest, on scikit-learn's handwritten digits."""
    from sklearn.datasets import load_digits
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    data, split = load_digits(), 1000
    model, forest = LogisticRegression(max_iter=5000), RandomForestClassifier(random_state=0)
    for each in (model, forest):
        each.fit(data.data[:split], data.target[:split])
    images, labels, tests = data.images[split:], data.target[split:], ["image", "attack"]
    return hs.stress.run(
        model, images, labels, tests=tests, baseline=forest, margin=0.02, batch_size=1000
    )


def photographs() -> hs.stress.Stress:
    """ResNet-50 on scikit-image's photographs. They have no labels, so flips are counted."""
    import torch
    from PIL import Image, ImageOps
    from skimage import data
    from transformers import ResNetForImageClassification

    network = ResNetForImageClassification.from_pretrained("microsoft/resnet-50").eval()
    names = [f"{at} {name.split(',')[0]}" for at, name in sorted(network.config.id2label.items())]

    def resnet_50(images: list[np.ndarray]) -> np.ndarray:
        pixels = (np.stack(images) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.inference_mode():
            return network(torch.from_numpy(pixels).float().permute(0, 3, 1, 2)).logits.numpy()

    photos = (Image.fromarray(getattr(data, name)()).convert("RGB") for name in PHOTOGRAPHS)
    images = [np.asarray(ImageOps.fit(each, (224, 224))) for each in photos]
    return hs.stress.run(resnet_50, images, labels=names, logits=True, batch_size=6, cache=True)


def heart(path: str) -> hs.stress.Stress:
    """A pipeline that was fitted in Cleveland, on the patients of the Hungarian hospital."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    measured, coded = (
        ["age", "trestbps", "chol", "thalach", "oldpeak"],
        ["sex", "cp", "restecg", "exang"],
    )
    patients = pl.read_csv(path, infer_schema_length=None)
    train, test = (patients.filter(site=site) for site in ("cleveland", "hungarian"))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), measured),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), coded),
    )
    model = make_pipeline(columns, LogisticRegression()).fit(
        train[measured + coded], train["disease"]
    )
    attack = hs.stress.Attack(inputs=len(test), within={"trestbps": 10, "chol": 20, "thalach": 10})
    options = {"tests": ["table", attack], "variants": 3, "margin": 0.02, "batch_size": 1000}
    return hs.stress.run(model, test[measured + coded], test["disease"], **options)


if __name__ == "__main__":
    runs = {each.__name__: each for each in (sentiment, digits, photographs, heart)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", choices=runs)
    parser.add_argument("data", nargs="*")
    given = parser.parse_args()
    runs[given.name](*given.data).save(saved := f"stress-{given.name}.json")
    page = f"stress-{given.name}.html"
    subprocess.run([sys.executable, "-m", "howsure", "render", saved, "-o", page], check=True)
