from .in_memory import RunArtifact as RunArtifact
from .runner import run_requests as run_requests
from .scoring import score_run_artifact as score_run_artifact
