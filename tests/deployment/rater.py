"""A rater over real HTTP, as the rating page's script behaves."""

import re

import requests


def open_study(site, collection, questions):
    """Returns its path."""
    fields = f"name='load', title='Load', status='open', consent='Yes', questions_per_rater={questions}"
    return site.ask(
        f"[(c := Collection.objects.get(name='{collection}')), (s := c.studies.create({fields})),"
        "s.tags.set(c.tags.order_by('-item_count')[:100])][1].get_absolute_url()"
    )


class Rater:
    """Joins, and picks the items that the first page offers."""

    def __init__(self, link):
        self.link, self.session = link, requests.Session()
        self.session.get(link, timeout=120)
        offered = self.post("", {"consent": "on"}).text
        picks = re.findall(r'name="item" value="(\d+)"', offered)[:8]
        page = self.post("pick/", {"item": picks, "start": ""}).text
        self.question = re.search(r'name="question" value="(\d+)"', page)[1]

    def post(self, path, form, **headers):
        headers["X-CSRFToken"] = self.session.cookies["csrftoken"]
        reply = self.session.post(self.link + path, form, headers=headers, timeout=120)
        reply.raise_for_status()
        return reply

    def answer(self, score):
        """Returns once the server has acknowledged it."""
        state = self.post(
            "answer/", {"question": self.question, "score": score}, Accept="application/json"
        ).json()
        assert not state["warning"]
        self.question = state["questions"][0]["number"]
