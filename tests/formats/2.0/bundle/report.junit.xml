<?xml version='1.0' encoding='utf-8'?>
<testsuites name="reportgen" tests="3" failures="0" errors="0">
  <testsuite name="payments" tests="3" failures="0" errors="0" skipped="0">
    <properties>
      <property name="report" value="1646511744bb" />
      <property name="kind" value="signoff" />
      <property name="verdict" value="pass" />
    </properties>
    <testcase classname="payments" name="finds" time="0">
      <system-out>Met. Recall must be at least 60%; the result is 89.0% (81.7% to 93.6%).</system-out>
    </testcase>
    <testcase classname="payments" name="pays" time="0">
      <system-out>Met. Profit per case must be at least 20; the result is 63.8 (53.3 to 74.6).</system-out>
    </testcase>
    <testcase classname="payments" name="not_overfit" time="0">
      <system-out>Met. ROC AUC must be at most 0.2 worse than on “train”; the result is +0.020 (−0.026 to +0.083).</system-out>
    </testcase>
    <system-out>Criteria met. The model meets all 3 required criteria. Main risk: Scores should not be read as chances. Where the model gave a chance of about 26.9%, the true rate was 5.1%.</system-out>
  </testsuite>
</testsuites>
