site_name: spatial-evals
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.tabs]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [packages/*/src]
          options:
            extensions: [scripts/fence_doctests.py]
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Overview:
      - index.md
      - evalcore/statistics.md
      - performance.md
      - architecture.md
      - contributing.md
      - evalcore/api.md
  - passage-eval:
      - passage-eval/index.md
      - passage-eval/own-terrain.md
      - passage-eval/tasks.md
      - passage-eval/own-system.md
      - passage-eval/running.md
      - passage-eval/comparing.md
      - passage-eval/formats.md
      - passage-eval/metrics.md
      - passage-eval/baselines.md
      - passage-eval/diagnostics.md
      - passage-eval/limits.md
      - passage-eval/coming-from.md
      - passage-eval/api.md
  - pavebench:
      - pavebench/index.md
      - pavebench/importing.md
      - pavebench/models.md
      - pavebench/own-system.md
      - pavebench/cases.md
      - pavebench/comparing.md
      - pavebench/badge.md
      - pavebench/formats.md
      - pavebench/metrics.md
      - pavebench/limits.md
      - pavebench/coming-from.md
      - pavebench/api.md
  - sospa-eval:
      - sospa-eval/index.md
      - sospa-eval/own-system.md
      - sospa-eval/comparing.md
      - sospa-eval/diagnosing.md
      - sospa-eval/consistency.md
      - sospa-eval/openlane.md
      - sospa-eval/formats.md
      - sospa-eval/metrics.md
      - sospa-eval/limits.md
      - sospa-eval/coming-from.md
      - sospa-eval/api.md
  - robometrics:
      - robometrics/index.md
      - robometrics/policies.md
      - robometrics/slam.md
      - robometrics/forecasting.md
      - robometrics/comparing.md
      - robometrics/own-system.md
      - robometrics/poses.md
      - robometrics/formats.md
      - robometrics/metrics.md
      - robometrics/limits.md
      - robometrics/coming-from.md
      - robometrics/api.md
