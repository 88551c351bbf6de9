"""The built-in domains, one to a folder. All their people and firms are fictional."""
