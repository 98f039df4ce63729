"""Charts and pages: the report, the dashboard, the notebook view and the artifacts."""
