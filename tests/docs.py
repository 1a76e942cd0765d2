"""The code blocks in the docs. A block marked `sh` runs on the sample; one marked `console` needs more."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def run_script(script, site, **variables):
    environment = site.env | {"PATH": f"{site.program.parent}{os.pathsep}{site.env['PATH']}", **variables}
    command = ["bash", "-euo", "pipefail", "-c", script.replace("http://127.0.0.1:8000", site.url)]
    done = subprocess.run(
        command, env=environment, cwd=site.folder, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
