from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from django.test import Client

from catalog import tags
from survey.models import Answer
from tests.survey.pages import agree_and_pick
from tests.survey.visitor import Visitor


@pytest.fixture
def films(add_item):
    """Six films, each carrying two of six tags."""
    names = ["funny", "violent", "slow", "space", "dogs", "AC/DC"]
    return [
        add_item(n, [names[n], names[(n + 1) % 6]], title=f"Film {'ABCDEF'[n]}", popularity=10 - n)
        for n in range(6)
    ]


@pytest.fixture
def make_study(collection, films):
    def make(name="pilot", **settings):
        defaults = {"status": "open", "consent": "May we?", "questions_per_rater": 4, "fewest_picks": 2}
        study = collection.studies.create(name=name, title=name.title(), **defaults | settings)
        study.tags.set(collection.tags.all())
        return study

    return make


@pytest.fixture
def study(make_study):
    return make_study()


@pytest.fixture
def visit(films):
    """`visit(study)` is a new browser that has joined and picked."""

    def visit_(study, picks=None, query="", client=None):
        visitor = Visitor(study, client or Client())
        visitor.join(query)
        visitor.pick(films if picks is None else picks)
        return visitor

    return visit_


@pytest.fixture
def add_answers(collection):
    """`add_answers(item, tag, [5, 4])` has raters r0 and r1 give those scores."""

    def add(item, tag, scores, prefix="r", **fields):
        stored, _ = collection.items.get_or_create(external_id=str(item))
        for number, score in enumerate(scores):
            rater, _ = collection.raters.get_or_create(external_id=f"{prefix}{number}")
            Answer.objects.create(
                rater=rater, item=stored, tag=tags.get_or_create(collection, tag), score=score, **fields
            )

    return add


@pytest.fixture
def start(open_page):
    """`start(study)` is a real browser at the first question."""

    def start_(study, query="", titles=("Film A", "Film B"), **options):
        page = open_page(study.get_absolute_url() + query, **options)
        agree_and_pick(page, titles)
        return page

    return start_


@pytest.fixture
def stand_in():
    """`stand_in(reply)` is the address of another site. `reply(path)` gives a status, a type and a text."""
    servers = []

    def serve(reply):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, content_type, text = reply(self.path)
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(text.encode())

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
