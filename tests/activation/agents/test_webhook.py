import base64
import hashlib
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from assets.agents import delivery_job, tasks_sensor
from tagging_platform.activation.agents import tasks, webhook
from tagging_platform.core.errors import InputError
from tagging_platform.core.webhook_sender import signature
from tests.web import Site

KEY = bytes(range(32))
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


@pytest.fixture
def receiver():
    with Site() as site:
        yield site


@pytest.fixture
def home(planted, open_home, receiver):  # noqa: ARG001
    return open_home(
        agents__webhook_url=receiver.url("/hook?token=hush"),
        agents__webhook_secret=SECRET,
        agents__webhook_timeout_s=1,
    )


def test_the_signature_is_that_of_the_specifications_example():
    key = base64.b64decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")

    signed = signature(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, b'{"test": 2432232314}')

    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_task_is_posted_once_signed_with_its_brief_and_no_author(home, task, receiver):
    receiver.add("/hook", status=202)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: webhook.deliver_due(home), range(3)))

    [post] = receiver.requests
    content = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode()
    digest = hmac.new(KEY, content + post.body, hashlib.sha256).digest()
    assert post.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    data = json.loads(post.body)["data"]
    assert data["brief"] == task.brief.model_dump(mode="json")
    assert "created_by" not in data
    assert tasks.get_task(home, task.task_id).delivery == "delivered"


def test_a_failed_post_is_retried_under_the_same_id_when_it_is_due(home, task, receiver, wait):
    receiver.add("/hook", status=503, headers={"Retry-After": "60"})
    assert webhook.deliver(home, task.task_id).delivery_outcome == "the receiver answered 503"
    receiver.add("/hook")

    wait(seconds=30)
    assert webhook.deliver_due(home) == []
    wait(seconds=31)
    [sent] = webhook.deliver_due(home)

    assert (sent.delivery, sent.delivery_attempts) == ("delivered", 2)
    assert len({post.headers["webhook-id"] for post in receiver.requests}) == 1


def test_a_redirect_is_never_followed_and_attempts_run_out(home, task, receiver, wait):
    receiver.redirect("/hook", receiver.add("/elsewhere"), 307)

    for _ in range(12):
        webhook.deliver_due(home)
        wait(days=1)

    failed = tasks.get_task(home, task.task_id)
    assert (failed.status, failed.delivery) == ("open", "failed")
    assert (len(receiver.hits("/hook")), receiver.hits("/elsewhere")) == (8, [])
    receiver.add("/hook")
    assert webhook.deliver_again(home, task.task_id).delivery == "delivered"


@pytest.mark.parametrize(
    ("answer", "delivery", "outcome"),
    [
        ({"status": 410}, "failed", "the receiver answered 410"),
        ({"delay_s": 30}, "pending", "no answer came in 1 s"),
    ],
)
def test_the_outcome_is_recorded(home, task, receiver, answer, delivery, outcome):
    receiver.add("/hook", **answer)

    sent = webhook.deliver(home, task.task_id)

    assert (sent.delivery, sent.delivery_outcome) == (delivery, outcome)


def test_a_cancelled_task_is_not_posted(home, task):
    tasks.cancel_task(home, task.task_id)

    assert webhook.due_deliveries(home) == []


def test_a_weak_secret_is_refused_without_being_quoted(open_home, receiver):
    with pytest.raises(InputError, match="webhook_secret must be") as refusal:
        open_home(agents__webhook_url=receiver.url(), agents__webhook_secret="hunter2")  # noqa: S106

    assert "hunter2" not in str(refusal.value)


def test_the_sensor_runs_a_job_that_posts_what_is_due(home, task, receiver):
    receiver.add("/hook")
    instance = dg.DagsterInstance.ephemeral()
    context = dg.build_sensor_context(instance)
    assert isinstance(tasks_sensor(context, home=home), dg.RunRequest)

    delivery_job.execute_in_process(instance=instance, resources={"home": home})

    assert tasks.get_task(home, task.task_id).delivery == "delivered"
    assert isinstance(tasks_sensor(context, home=home), dg.SkipReason)
