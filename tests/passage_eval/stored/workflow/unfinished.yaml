method_name: astar
family: classical
architecture: A*
inference: passage_eval.baselines:AStarPlanner
component_control: {variant: exact_classical}
seeds: null
dataset_path: tasks
resolution: 16
split: test
n_samples: null
measure_latency: false
