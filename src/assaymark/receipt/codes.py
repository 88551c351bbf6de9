"""The codes of findings."""

# In the order in which findings of equal severity matter to a decision, each with what it means
# for someone about to quote a figure.
CODES = {
    "errors-as-outcomes": "errors were counted as outcomes",
    "safe-by-inaction": "a low attack rate comes with little work done",
    "assumed-reading": "a file could be read in another way",
    "stated-mismatch": "a stated figure does not match its trials",
    "duplicate-trials": "some trials occur twice",
    "similar-names": "a name seems to be spelt two ways",
    "unequal-task-sets": "the systems ran different cases",
    "missing-trials": "trials are missing",
    "excluded-trials": "some trials have no score",
    "few-tasks": "there are few tasks",
    "goal-dependent": "the rate depends on the attacker's goal",
    "no-harness": "no harness is named",
    "simulated": "the agents are simulated",
    "ranks-unresolved": "the order of the systems is not settled",
    "no-repeats": "each case was run once",
}
