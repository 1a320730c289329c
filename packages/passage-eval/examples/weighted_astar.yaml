# Build tasks into examples/tasks first, or point dataset_path at your own.
method_name: weighted-astar
family: classical
architecture: weighted A*
inference: weighted_astar:WeightedAStar
inference_kwargs:
  inflation: 20
component_control:
  variant: budgeted_classical
seeds: null

dataset_path: tasks
resolution: 64
split: test
n_samples: null

budget:
  wall_time_ms: 5000
  max_expansions: 100000
latency_warmup: 1
