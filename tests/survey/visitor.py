"""A rater's browser, without the script."""

import json
import re

from django.urls import reverse


class Visitor:
    def __init__(self, study, client):
        self.study, self.client, self.query = study, client, ""

    def url(self, view):
        return reverse(f"study-{view}", args=[self.study.link_key]) + self.query

    def get(self, view):
        return self.client.get(self.url(view), follow=True)

    def post(self, view, **fields):
        return self.client.post(self.url(view), fields, follow=True)

    def join(self, query=""):
        self.query = query
        return self.client.post(self.study.get_absolute_url() + query, {"consent": "yes"})

    def pick(self, items):
        return self.client.post(self.url("pick"), {"item": [item.pk for item in items], "start": ""})

    def state(self):
        return self.get("rate").context["state"]

    def questions(self):
        # From the page, since the test client mixes up the contexts of several threads.
        found = re.search(r'<script id="state"[^>]*>(.*?)</script>', self.get("rate").text)
        return json.loads(found[1])["questions"] if found else []

    def question(self):
        return self.questions()[0]

    def send(self, view, **fields):
        """As the script does."""
        return self.client.post(self.url(view), fields, headers={"Accept": "application/json"})

    def answer(self, score=3, **fields):
        return self.send("answer", question=self.question()["number"], score=score, **fields).json()

    def answer_all(self, score=lambda question: 3):
        """Returns the questions."""
        asked, waiting = [], self.questions()
        while waiting:
            asked.append(waiting[0])
            reply = self.send("answer", question=waiting[0]["number"], score=score(waiting[0])).json()
            assert not reply["warning"]
            waiting = reply["questions"]
        return asked

    def download(self):
        return b"".join(self.get("download").streaming_content).decode("utf-8-sig")
