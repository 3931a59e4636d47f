# A GitLab CI job that judges a model in every merge request. Copy it into .gitlab-ci.yml.
# The merge request lists each gate as a test, and the job fails unless every blocking gate is met.
#
# CI variable: REPORTGEN_PACKAGE, which is anything that pip installs, as in promotion.yml
judge the model:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - pip install "$REPORTGEN_PACKAGE"
    # Write the predictions that reportgen.yaml names before this line.
    - reportgen run -c reportgen.yaml --format html,md,junit
  artifacts:
    when: always
    expose_as: Model report
    paths: [report/report.html, report/report.md]
    reports:
      junit: report/report.junit.xml
