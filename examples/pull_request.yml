# A GitHub Actions workflow that judges a model in every pull request. Copy it to .github/workflows/.
# Page 1 becomes the job's summary and a comment, and the job fails unless every blocking gate is met.
#
# Repository variable: REPORTGEN_PACKAGE, which is anything that pip installs, as in promotion.yml
name: Judge the model

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  judge:
    runs-on: ubuntu-latest
    env:
      PACKAGE: ${{ vars.REPORTGEN_PACKAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$PACKAGE"

      # Write the predictions that reportgen.yaml names before this step.
      - name: Report
        run: reportgen run -c reportgen.yaml --format html,md,junit

      # A pull request from a fork gets the summary, but may not comment.
      - name: Show page 1
        if: ${{ !cancelled() && hashFiles('report/report.md') != '' }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cat report/report.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file report/report.md --edit-last --create-if-none

      # GitHub shows JUnit files only through an action of your choice, which can read this one.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            report/report.html
            report/report.junit.xml
