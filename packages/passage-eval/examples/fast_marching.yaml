# Install scikit-fmm. Build tasks into examples/tasks first, or point dataset_path at your own.
method_name: fast-marching
family: classical
architecture: scikit-fmm
inference: fast_marching:plan
inference_format: request
route_kind: polyline
seeds: null
dataset_path: tasks
resolution: 64
split: test
n_samples: null
latency_warmup: 0
