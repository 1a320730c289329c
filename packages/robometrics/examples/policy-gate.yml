# Copy this file to .github/workflows/ and rollout.py to the root of your repository.
# Set the repository variable ROBOMETRICS_REPO_URL to the address that you install from.
name: Policy gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: baseline
      - uses: actions/checkout@v4
        with:
          path: candidate
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install robometrics
        env:
          REPO_URL: ${{ vars.ROBOMETRICS_REPO_URL }}
        run: >-
          pip install
          "git+$REPO_URL#subdirectory=packages/evalcore"
          "git+$REPO_URL#subdirectory=packages/robometrics"

      - name: Run and score both policies
        run: |
          for side in baseline candidate; do
            python "$side/rollout.py" "$side.csv"
            robometrics evaluate --episodes "$side.csv" --output "$side.json"
          done

      - name: Gate
        run: >-
          robometrics compare baseline.json candidate.json --paired --by task
          --tolerance success_rate=0.02 --tolerance steps=1
          --junit gate.xml --report gate.html --format markdown >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: policy-gate
          path: gate.*
