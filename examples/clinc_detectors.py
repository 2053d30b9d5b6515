# /// script
# requires-python = ">=3.11"
# dependencies = ["howsure", "huggingface-hub", "onnxruntime", "tokenizers<1"]
#
# [tool.uv.sources]
# howsure = { path = ".." }
# ///
"""Three kinds of out-of-scope detector on CLINC150, with all-MiniLM-L6-v2 embeddings.

    uv run examples/clinc_detectors.py FOLDER [REPORT.html]

FOLDER holds train.csv, val.csv and test.csv, each with the columns text and label. A query that
is out of scope has the label "oos". The data is by Larson et al. (2019), under CC BY 3.0:
https://github.com/clinc/oos-eval. The embedding model is downloaded from Hugging Face.
"""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from huggingface_hub import hf_hub_download
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer

import howsure as hs
from howsure.abstention import ConfidenceDetector, DistanceDetector, ScopeClassifier

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_EDITION = "Xenova/all-MiniLM-L6-v2"
BATCH = 128


def embedded(texts: list[str]) -> np.ndarray:
    """The mean of each text's token vectors, at unit length."""
    tokenizer = Tokenizer.from_file(hf_hub_download(EMBEDDER, "tokenizer.json"))
    session = onnxruntime.InferenceSession(hf_hub_download(ONNX_EDITION, "onnx/model.onnx"))
    tokens = [each.ids[: sum(each.attention_mask)] for each in tokenizer.encode_batch(texts)]
    lengths, vectors = np.array([len(each) for each in tokens]), np.empty((len(texts), 384))
    for length in np.unique(lengths):  # Texts of one length need no padding.
        same = np.flatnonzero(lengths == length)
        for rows in np.split(same, range(BATCH, len(same), BATCH)):
            ids = np.array([tokens[row] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main(folder: Path, output: Path) -> None:
    train, val, test = (pl.read_csv(folder / f"{part}.csv") for part in ("train", "val", "test"))
    train = train.filter(pl.col("label") != "oos")
    seen, held_out, new = (embedded(each["text"].to_list()) for each in (train, val, test))

    classifier = LogisticRegression(C=30, max_iter=300).fit(seen, train["label"])
    logits = classifier.decision_function(new)
    scores = {
        "entropy": ConfidenceDetector("entropy", logits=True).score(logits),
        "energy": ConfidenceDetector("energy", logits=True).score(logits),
        "neighbours": DistanceDetector("neighbours").fit(seen).score(new),
        "mahalanobis": DistanceDetector("mahalanobis").fit(seen, train["label"]).score(new),
        "scope classifier": ScopeClassifier().fit(held_out, val["label"] == "oos").score(new),
    }
    answers = {
        "label": test["label"],
        "intent": classifier.predict(new),
        "confidence": classifier.predict_proba(new).max(axis=1),
    }
    report = hs.evaluate(
        answers | scores,
        label="label",
        model="minilm=intent@confidence",
        metrics="accuracy",
        out_of_scope="label=oos",
        detectors=list(scores),
        title="Out-of-scope queries in CLINC150",
    )
    report.save(output)
    for each in report.to_dict()["out_of_scope"]["detectors"]:
        auroc, caught = (each["result"][name]["value"] for name in ("auroc", "caught"))
        print(f"{each['detector']:<17} AUROC {auroc:.3f}, catches {caught:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Out-of-scope detectors on CLINC150.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", nargs="?", type=Path, default=Path("clinc150.html"))
    main(**vars(parser.parse_args()))
