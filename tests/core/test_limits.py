import pytest
from django.urls import reverse

from core.limits import client_address


@pytest.fixture(autouse=True)
def behind_a_proxy(settings):
    settings.REST_FRAMEWORK = {**settings.REST_FRAMEWORK, "NUM_PROXIES": 1}


@pytest.mark.parametrize(
    ("forwarded", "address"),
    [
        ("192.0.2.1", "192.0.2.1"),
        ("192.0.2.9, 192.0.2.1:51234", "192.0.2.1"),
        ("[2001:db8::1]:443", "2001:db8::1"),
        ("2001:DB8::1", "2001:db8::1"),
        ("fe80::1%eth0", "fe80::1"),
        ("unknown", "127.0.0.1"),
        ("", "127.0.0.1"),
    ],
)
def test_a_forwarded_address_is_one_that_postgres_can_store(rf, client, db, forwarded, address):
    headers = {"X-Forwarded-For": forwarded}
    assert client_address(rf.get("/", headers=headers)) == address
    assert (
        client.post(reverse("login"), {"username": "a", "password": "b"}, headers=headers).status_code == 200
    )
