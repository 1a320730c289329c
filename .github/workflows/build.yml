name: Build

on:
  push:
    tags: ["*-v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Build the package that the tag names, and the evalcore it needs
        run: |
          package="packages/${GITHUB_REF_NAME%-v*}"
          declared=$(uv version --short --project "$package")
          if [ "$declared" != "${GITHUB_REF_NAME##*-v}" ]; then
            echo "The tag is $GITHUB_REF_NAME, but $package is at $declared" >&2
            exit 1
          fi
          uv build --out-dir dist packages/evalcore
          uv build --out-dir dist "$package"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ github.ref_name }}
          path: dist/
