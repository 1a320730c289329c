# Install scikit-image. Build tasks into examples/tasks first, or point dataset_path at your own.
method_name: least-cost
family: classical
architecture: scikit-image
inference: least_cost:plan
inference_format: request
seeds: null
dataset_path: tasks
resolution: 64
split: test
n_samples: null
latency_warmup: 0
