"""What happens when conditions change? Perturbations, checklists and attacks on a model."""

from howsure.stress._attack import Attack
from howsure.stress._catalogue import perturbation
from howsure.stress._checklist import Check, checklist
from howsure.stress._endpoint import Endpoint
from howsure.stress._injection import Injection
from howsure.stress._offline import Returned
from howsure.stress._perturbation import Perturbation
from howsure.stress._results import Stress, load
from howsure.stress._run import run, write

__all__ = [
    "Attack",
    "Check",
    "Endpoint",
    "Injection",
    "Perturbation",
    "Returned",
    "Stress",
    "checklist",
    "load",
    "perturbation",
    "run",
    "write",
]
