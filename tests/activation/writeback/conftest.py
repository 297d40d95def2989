import pytest

from tagging_platform.activation.writeback import managed_list
from tagging_platform.ingest.platforms import api_connection, soap
from tests.activation.writeback.lab import Lab, settings_for
from tests.activation.writeback.platforms import Time
from tests.activation.writeback.rest_platforms import HubSpot, Klaviyo, Mailchimp
from tests.activation.writeback.soap_platform import MarketingCloud


@pytest.fixture
def time(monkeypatch):
    imitated = Time()
    for module in (api_connection, managed_list, soap):
        monkeypatch.setattr(module, "time", imitated)
    return imitated


@pytest.fixture(params=[Mailchimp, Klaviyo, HubSpot, MarketingCloud])
def platform(request, time):
    """No test may break a documented limit, or make a call that a sync has no need of."""
    with request.param(time) as server:
        yield server
    assert server.offences == []


@pytest.fixture
def lab(platform, open_home):
    return Lab(open_home(**settings_for(platform)), platform)
