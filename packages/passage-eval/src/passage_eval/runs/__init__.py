"""The files of a run: its spec, its manifest, its requests and its scores."""

DEFAULT_RESULTS_ROOT = "outputs/passage-eval/qualified-v1"
