"""Analysis: from trials to the estimates, rankings, comparisons and findings of a receipt."""
