"""The survey's kinds of record, for `import_data` and `export_data`."""
