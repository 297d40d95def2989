import logging
from datetime import timedelta

import pytest

from tagging_platform.core.http_client import retry_after
from tagging_platform.core.webhook_sender import post
from tests.web import Site


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, 0),
        ({"Retry-After": " 90 "}, 90),
        ({"Retry-After": "0.5"}, 0.5),
        ({"Retry-After": "2", "Retry-After-Ms": "1500"}, 1.5),
        ({"Retry-After": "9" * 400}, 86_400),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 86_400),
        ({"Retry-After": "Sun Nov  6 08:49:37 1994"}, 0),
        ({"Retry-After": "-5"}, 0),
        ({"Retry-After": "nan"}, 0),
    ],
)
def test_retry_after_is_read_in_each_of_its_forms(headers, seconds):
    assert retry_after(headers) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("reply", "status", "wait_s"),
    [
        ({}, 200, 0),
        ({"status": 503, "headers": {"Retry-After": "60"}}, 503, 60),
        ({"status": 302, "headers": {"Location": "/elsewhere"}}, 302, 0),
        ({"delay_s": 30}, None, 0),
    ],
)
@pytest.mark.slow
def test_a_webhook_is_posted_once_and_its_url_is_not_logged(caplog, reply, status, wait_s):
    with Site() as receiver, caplog.at_level(logging.INFO):
        result = post(receiver.add("/s3cret", **reply), b"key", "msg_1", b"{}", 1)

    assert (result.status, result.asked_wait) == (status, timedelta(seconds=wait_s))
    assert "s3cret" not in caplog.text + result.outcome
