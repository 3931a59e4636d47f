# A GitHub Actions workflow that makes a version the champion only once people have approved it.
# Copy it to .github/workflows/. Keep the gates, the signers and `champion: {source: models:/NAME@champion}`
# in reportgen.yaml at the top of the repository.
#
# Its first run attaches the report and fails, naming who has yet to sign. Run it again when they have.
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

      # A signed version is left alone, and a first version is judged without a champion.
      # An old version that cannot be judged is no reason to stop: the next step decides.
      - name: Report
        continue-on-error: true
        run: reportgen sync "$MODEL" -c reportgen.yaml -o reports

      # Exit code 5, with every reason, unless the version is approved under these gates and signers.
      # To require a seal too, add --trust seal.pem.
      - name: Promote
        run: reportgen promote "models:/$MODEL/$VERSION" -c reportgen.yaml

      - name: Keep the reports
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports
