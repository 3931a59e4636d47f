# A GitHub Actions workflow that makes a version the champion only if its report passes.
# Copy it to .github/workflows/, and keep the gates in reportgen.yaml at the top of the repository.
#
# Repository variables: MLFLOW_TRACKING_URI, and REPORTGEN_PACKAGE, which is anything that pip installs:
#   git+https://YOUR-GIT-HOST/reportgen.git@COMMIT, or a path such as ./vendor/reportgen
# Repository secret: MLFLOW_TRACKING_TOKEN
name: Promote a model version

on:
  workflow_dispatch:
    inputs:
      model: {description: The registered model, required: true}
      version: {description: The version's number, required: true, type: number}

permissions:
  contents: read

# One at a time, so that the champion cannot change between the comparison and the promotion.
concurrency: promote-${{ inputs.model }}

jobs:
  promote:
    runs-on: ubuntu-latest
    env:
      MLFLOW_TRACKING_URI: ${{ vars.MLFLOW_TRACKING_URI }}
      MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
      MLFLOW_DISABLE_TELEMETRY: "true"
      PACKAGE: ${{ vars.REPORTGEN_PACKAGE }}
      MODEL: ${{ inputs.model }}
      VERSION: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          sudo apt-get update
          sudo apt-get install --yes libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          pip install "$PACKAGE"

      # Exit code 3 (a gate failed) or 4 (inconclusive) ends the job here, with the report attached.
      - name: Judge
        run: |
          reportgen run "models:/$MODEL/$VERSION" -c reportgen.yaml -o report \
            --champion "models:/$MODEL@champion" --attach

      # Settings without gates also exit with 0, and that is no pass.
      - name: Promote
        run: |
          python - <<'PYTHON'
          import json, os, sys
          import mlflow

          with open("report/report.json", encoding="utf-8") as file:
              verdict = json.load(file)["verdict"]
          if verdict != "pass":
              sys.exit(f"The verdict is {verdict}, so nothing is promoted.")
          mlflow.MlflowClient().set_registered_model_alias(os.environ["MODEL"], "champion", os.environ["VERSION"])
          PYTHON

      - name: Keep the report
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
