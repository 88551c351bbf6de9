"""The receipt: its types, its JSON form, and the words for its figures."""
