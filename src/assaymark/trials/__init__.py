"""The trial table: one row per attempt, held in DuckDB.

Readers put rows into an `Intake` as their source spelt them. `TrialTable` gives those rows their
roles and types, and `tally` sums them by case for the analysis. No name from the input ever
becomes part of a query: columns are numbered, and values go through `sql.literal`.
"""
