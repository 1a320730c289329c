from . import dataset as dataset
from .dataset import Cohort as Cohort
from .dataset import load_val_scenes as load_val_scenes
from .dataset import open_cohort as open_cohort
from .dataset import scene_from_row as scene_from_row
from .predictions import PerSampleArrays as PerSampleArrays
from .predictions import load_per_sample_npz as load_per_sample_npz
from .predictions import primary_metrics_from_arrays as primary_metrics_from_arrays
