"""Running a plan: its schedule, budget, journal and resumption."""
