import pytest
import schemathesis
from django.core.management import call_command
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from catalog.models import Token
from tagsite.wsgi import application


def test_the_schema_is_valid(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/suggest/batch/" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.slow
def test_generated_calls_find_no_server_error(transactional_db, world):
    headers = {"Authorization": f"Bearer {Token(name='fuzz', scope='train', sees_raters=True).issue()}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", application)
    real = {**world.values, "tag": "mafia"}
    # Deletions go last, so that the others have something to work on.
    for operation in sorted(
        (one.ok() for one in schema.get_all_operations()), key=lambda o: o.method == "delete"
    ):
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(max_examples=15, phases=[Phase.generate])
        @given(cases, st.integers(0, 3))
        def fuzz(case, dice):
            for name in case.path_parameters or ():
                if name == "collection" or dice:
                    case.path_parameters[name] = real[name]
            case.call_and_validate(headers=headers, checks=[not_a_server_error, response_schema_conformance])

        fuzz()
