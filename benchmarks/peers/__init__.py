"""The tools that tagsite is timed beside. The `*_script` modules run in those tools' own environment."""
