# Build tasks into examples/tasks first, or point dataset_path at your own.
method_name: fewest-steps
family: classical
architecture: breadth-first search
command: [python3, fewest_steps.py]
seeds: null

dataset_path: tasks
resolution: 64
split: test
n_samples: null

budget:
  wall_time_ms: 5000
latency_warmup: 1
