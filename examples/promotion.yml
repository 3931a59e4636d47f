# A GitHub Actions workflow that makes a version the champion only once people have approved it.
# Copy it to .github/workflows/. Set the model's policy once beforehand:
#   reportgen policy NAME -c reportgen.yaml --reason "..."
#
# Its first run attaches the report, asks the approvers and fails, naming who has yet to sign. Run it again
# when they have. Where reportgen serve reports on new versions, keep only the step that promotes.
#
# Repository variables: MLFLOW_TRACKING_URI, and REPORTGEN_PACKAGE, which is anything that pip installs:
#   git+https://YOUR-GIT-HOST/reportgen.git@COMMIT, or a path such as ./vendor/reportgen
#   and REPORTGEN_SMTP_HOST and REPORTGEN_SMTP_USER
# Repository secrets: MLFLOW_TRACKING_TOKEN, REPORTGEN_SMTP_PASSWORD, and the REPORTGEN_LINK_SECRET of serve
name: Promote a model version

on:
  workflow_dispatch:
    inputs:
      model: {description: The registered model, required: true}
      version: {description: The version's number, required: true, type: number}

permissions:
  contents: read

jobs:
  promote:
    runs-on: ubuntu-latest
    env:
      MLFLOW_TRACKING_URI: ${{ vars.MLFLOW_TRACKING_URI }}
      MLFLOW_DISABLE_TELEMETRY: "true"
      PACKAGE: ${{ vars.REPORTGEN_PACKAGE }}
      VERSION: models:/${{ inputs.model }}/${{ inputs.version }}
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

      # An approved version, such as one to go back to, needs no new report.
      - name: Check
        id: check
        continue-on-error: true
        env:
          MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
        run: reportgen promote "$VERSION" --dry-run

      # A report that misses its criteria ends with an exit code, but the approvers may still waive them.
      - name: Report
        if: steps.check.outcome == 'failure'
        continue-on-error: true
        env:
          MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
        run: reportgen run "$VERSION" --attach

      # Nobody is mailed the same report twice.
      - name: Ask
        if: steps.check.outcome == 'failure'
        env:
          MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
          REPORTGEN_LINK_SECRET: ${{ secrets.REPORTGEN_LINK_SECRET }}
          REPORTGEN_SMTP_HOST: ${{ vars.REPORTGEN_SMTP_HOST }}
          REPORTGEN_SMTP_USER: ${{ vars.REPORTGEN_SMTP_USER }}
          REPORTGEN_SMTP_PASSWORD: ${{ secrets.REPORTGEN_SMTP_PASSWORD }}
        run: reportgen send "$VERSION"

      # Exit code 5, with every reason, unless the version is approved under the model's policy.
      # To require a seal too, add --trust seal.pem.
      - name: Promote
        env:
          MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
        run: reportgen promote "$VERSION"
