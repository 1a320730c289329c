"""Running a submission through reading, scoring and checks."""
