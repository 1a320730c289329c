format_version: 1
method_name: scripted
family: test
architecture: none
inference: planners:Scripted
inference_kwargs:
  faults:
    '1': stops_short
dataset_path: tasks
resolution: 16
split: test
n_samples: 3
seeds:
- 7
measure_latency: false
results_root: board
