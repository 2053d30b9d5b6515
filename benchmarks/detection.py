"""Time a detector's report at COCO's size beside its peers, for docs/evidence/speed.md.

python -m benchmarks.detection    # needs pycocotools and faster-coco-eval
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks import pages

IMAGES, CLASSES, DETECTIONS = 5000, 80, 100


def write_files(folder: Path, images: int = IMAGES) -> None:
    """About seven objects an image. A third of the detections lie near one, mostly of its class."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, CLASSES + 1)
    objects, found = [], []

    def anywhere(count: int) -> tuple[np.ndarray, np.ndarray]:
        size = np.minimum(
            rng.lognormal(4, 0.9, (count, 1)) * rng.uniform(0.6, 1.4, (count, 2)), 470
        )
        labels = rng.choice(CLASSES, count, p=shares / shares.sum()) + 1
        return np.hstack([rng.random((count, 2)) * ((640, 480) - size), size]), labels

    for image in range(1, images + 1):
        real, classes = anywhere(1 + rng.poisson(6.3))
        for box, label in zip(real.round(2).tolist(), classes.tolist(), strict=True):
            own = {
                "id": len(objects) + 1,
                "area": box[2] * box[3],
                "iscrowd": int(rng.random() < 0.01),
            }
            objects.append({"image_id": image, "category_id": label, "bbox": box} | own)
        boxes, labels = anywhere(DETECTIONS)
        near, slip = rng.integers(len(real), size=DETECTIONS // 3), rng.uniform(0, 0.4, DETECTIONS)
        moves = rng.normal(size=(len(near), 4)) * slip[: len(near), None]
        boxes[: len(near)] = np.abs(real[near] + moves * np.tile(real[near, 2:], 2))
        labels[: len(near)] = np.where(
            rng.random(len(near)) < 0.8, classes[near], labels[: len(near)]
        )
        scores = (1 - 2 * slip) * rng.random(DETECTIONS) ** np.where(
            np.arange(DETECTIONS) < len(near), 1, 6
        )
        for box, label, score in zip(
            boxes.round(2).tolist(), labels.tolist(), scores.round(4).tolist(), strict=True
        ):
            found.append({"image_id": image, "category_id": label, "bbox": box, "score": score})
    truth = {
        "info": {},
        "images": [{"id": at + 1, "width": 640, "height": 480} for at in range(images)],
        "annotations": objects,
        "categories": [{"id": at + 1, "name": f"class {at + 1}"} for at in range(CLASSES)],
    }
    (folder / "instances.json").write_text(json.dumps(truth))
    (folder / "found.json").write_text(json.dumps(found))


def _map_by(tool: str, truth: str, found: str) -> float:
    if tool == "howsure":
        import howsure as hs

        return hs.evaluate([truth, found]).estimate("map").value
    if tool == "pycocotools":
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval
    else:
        from faster_coco_eval import COCO
        from faster_coco_eval import COCOeval_faster as COCOeval
    objects = COCO(truth)
    evaluation = COCOeval(objects, objects.loadRes(found), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return float(evaluation.stats[0])


def _measure(tool: str, folder: str) -> None:
    value = _map_by(tool, f"{folder}/instances.json", f"{folder}/found.json")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([time.process_time(), megabytes, value]))


def main() -> None:
    def run(tool: str) -> list[float]:
        command = [sys.executable, "-m", "benchmarks.detection", tool, folder]
        return json.loads(subprocess.check_output(command, cwd=pages.ROOT).splitlines()[-1])

    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), 20)
        run("howsure")  # It compiles its loops.
        write_files(Path(folder))
        own = run("howsure")
        rows = [("howsure: a report, with intervals", f"{own[0]:.1f} s", f"{own[1]:,.0f} MB", "")]
        for tool in ("pycocotools", "faster-coco-eval"):
            seconds, megabytes, value = run(tool)
            if abs(value - own[2]) > 1e-9:
                sys.exit(f"The mAP is {own[2]}, but {value} by {tool}.")
            cost = f"{seconds:.1f} s", f"{megabytes:,.0f} MB", f"{seconds / own[0]:.1f} times"
            rows.append((f"{tool} {version(tool)}: the bare numbers", *cost))
    text = pages.table(("Work", "CPU time", "Peak memory", "Against howsure's time"), rows)
    pages.fill("docs/evidence/speed.md", "detection", text)
    print(text)


if __name__ == "__main__":
    _measure(*sys.argv[1:]) if sys.argv[1:] else main()
