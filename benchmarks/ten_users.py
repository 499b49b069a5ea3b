"""Ten users select rows at once for a minute: any error, crossed answer or growth in memory?

One real page's requests for a selection are recorded. Each user then sends them with its own
cookie, table and rows, as fast as they are answered.
"""

import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from lasso import simulated
from playwright.sync_api import Browser, sync_playwright

USERS, SECONDS, ROWS = 10, 60, 20_000


class User:
    def __init__(self, browser: Browser, address: str, file: Path, number: int) -> None:
        """It uploads a table of a size of its own, and records a click on a node."""
        self.table, self.port = simulated(ROWS + number, 20), urlsplit(address).port
        self.table.to_parquet(file)
        self.rng, self.requests = np.random.default_rng(number), list[Any]()
        with browser.new_page() as page:
            page.goto(address)
            page.locator("#open").click()
            with page.expect_file_chooser() as chooser:
                page.get_by_text("Drop files here").click()
            chooser.value.set_files(file)
            page.locator("#press-analyse").click()
            page.locator("#selection-rows", has_text=f"of {len(self.table):,}").wait_for()
            page.wait_for_timeout(1_000)
            page.on("request", lambda sent: self.requests.append(sent.post_data or ""))
            page.evaluate("dash_clientside.fifa.pick({nodes: [0]}, {})")
            page.wait_for_timeout(2_500)
            self.cookie = "; ".join(f"{c['name']}={c['value']}" for c in page.context.cookies())
        self.requests = [each for each in self.requests if '{"nodes":[0]}' in each]

    def select(self, until: float) -> tuple[Counter[str], list[float]]:
        counts, seconds = Counter[str](), []
        server = http.client.HTTPConnection("127.0.0.1", self.port)
        headers = {"Content-Type": "application/json", "Cookie": self.cookie}
        while (start := time.perf_counter()) < until:
            column, end = f"x{self.rng.integers(20)}", round(self.rng.normal(), 4)
            step, answers = json.dumps({"where": [[column, ">", end]]}), ""
            for body in self.requests:
                server.request(
                    "POST", "/_dash-update-component", body.replace('{"nodes":[0]}', step), headers
                )
                answer = server.getresponse()
                answers += answer.read().decode()
                counts["errors"] += answer.status > 204 or bool(answer.getheader("X-Failed"))
            wanted = f"{(self.table[column] > end).sum():,} of {len(self.table):,} rows"
            counts.update(selections=1, requests=len(self.requests), crossed=wanted not in answers)
            seconds.append(time.perf_counter() - start)
        return counts, seconds


def megabytes(process: int) -> int:
    return (
        int(Path(f"/proc/{process}/statm").read_text().split()[1])
        * os.sysconf("SC_PAGE_SIZE")
        // 10**6
    )


def run(address: str, process: int, folder: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        users = [User(browser, address, folder / f"user{n}.parquet", n) for n in range(USERS)]
    until, memory = time.perf_counter() + SECONDS, [megabytes(process)]
    with ThreadPoolExecutor(USERS) as pool:
        results = [pool.submit(user.select, until) for user in users]
        for _ in range(SECONDS // 10):
            time.sleep(10)
            memory.append(megabytes(process))
    counts, seconds = zip(*(each.result() for each in results), strict=True)
    print({name: sum(each[name] for each in counts) for name in counts[0]})
    print(
        "Seconds per selection, median and slowest:", np.quantile(np.concatenate(seconds), [0.5, 1])
    )
    print("The server's MB, every ten seconds:", memory)


if __name__ == "__main__":
    command = [sys.executable, "-m", "fifa_dash", "serve", "--port", "0", "--no-browser"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=os.environ | {"FIFA_DASH_HOME": folder}
        ) as server,
    ):
        try:
            lines = (re.search(r"http\S+", line) for line in server.stderr or ())
            run(next(filter(None, lines))[0], server.pid, Path(folder))
        finally:
            server.terminate()
