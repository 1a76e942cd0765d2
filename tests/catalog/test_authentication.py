from catalog.api.authentication import look_up
from catalog.models import Collection, Token


def test_one_query_reads_the_token_and_the_revision_as_they_are_now(collection, django_assert_num_queries):
    (token := Token(name="mine")).issue()
    look_up(token.digest, "films")
    collection.revise()
    Token.objects.update(revoked=True)
    assert look_up(token.digest, "films").token.revoked
    with django_assert_num_queries(1):
        call = look_up(token.digest, "films")
        assert (call.collection, call.collection.revision) == (collection, collection.revision)
        assert (call.token.revoked is True, call.token.created) == (True, token.created)
    Collection.objects.update(title="Films")
    assert call.collection.title == "Films"


def test_unknown_names_find_nothing(collection):
    (token := Token(name="mine")).issue()
    assert look_up(token.digest, "<digest>' --%s") == (token, None)
    assert look_up("<digest>", "films") is None
