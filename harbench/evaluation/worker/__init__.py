"""All that runs inside a trial's own process. No test label, and no test group, ever comes here."""
