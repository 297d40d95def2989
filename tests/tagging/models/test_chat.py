import threading
import time
from dataclasses import replace
from datetime import timedelta
from email.utils import format_datetime

import pytest

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.tagging.models import chat, ledger
from tagging_platform.tagging.models.batches import ask_in_batches
from tagging_platform.tagging.models.chat import ChatClient
from tagging_platform.tagging.models.chat_requests import Prompt, closed_object, one_of
from tagging_platform.tagging.models.cost_reports import spending
from tagging_platform.tagging.models.failures import BadReplyError, BusyError, HaltError
from tests.seeds import seed_links
from tests.tagging.models.server import Response, completion, error, serving

PROMPT = Prompt("greet", "Reply in JSON.", "Hello", closed_object(word={"type": "string"}))
HELLO = completion({"word": "hello"})


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as running:
        running.play(HELLO)
        yield running


@pytest.fixture
def connect(server, open_home):  # noqa: ARG001 - the server must be running
    def _connect(**settings):
        home = open_home(**{f"model__{key}": value for key, value in settings.items()})
        return ChatClient(home.settings.model, home.state)

    return _connect


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion("Sure! The word is hello."), "not a JSON object"),
        (completion('Here it is: {"word": "hello"}'), "not a JSON object"),
        (completion('["hello"]'), "not a JSON object"),
        (completion('{"word": "a", "word": "b"}'), "repeats a key"),
        (completion(""), "empty"),
        (completion(None, refusal="I cannot help."), "refused"),
        (completion({"word": "hello"}, "content_filter"), "refused"),
        (completion({"word": "hello"}, "length"), "cut off"),
        (Response({"choices": []}), "not a chat completion"),
        (Response("<html>"), "not a chat completion"),
        (error(500, "Oops"), "500: Oops"),
        (error(400, "Too long", param="messages"), "400: Too long"),
        (error(400, "Filtered", code="content_filter"), "400: Filtered"),
        (completion('<think>Perhaps {"word": "a"}'), "not a JSON object"),
        (completion('<think>Quoting </think>{"word": "a"} here</think>'), "not a JSON object"),
        (None, "connection to the model server broke"),
    ],
)
def test_an_unusable_reply_is_a_failure_with_its_cause(server, connect, response, cause):
    server.play(response)
    with pytest.raises(BadReplyError, match=cause):
        connect().ask(PROMPT, dict)


@pytest.mark.parametrize(
    "content",
    [
        '<reasoning>The page is about tides.</reasoning>{"word": "</think>"}',
        '<think>Not {"word": "a"}.</think>\n```json\n{"word": "</think>"}\n```',
        'The template opened it.</think> {"word": "</think>"}',
        '{"word": "</think>"}',
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": '{"word": "</think>"}'}],
    ],
)
def test_reasoning_before_the_answer_is_skipped(server, connect, content):
    server.play(Response({"choices": [{"message": {"content": content}}]}))
    assert (connect().ask(PROMPT, dict), len(server.requests)) == ({"word": "</think>"}, 1)


@pytest.mark.parametrize(
    ("refused", "complaint", "efforts"),
    [
        ((), "", ["none", "none"]),
        (("none",), "reasoning_effort must be low, medium or high", ["none", "low", "low"]),
        (("none", "low"), "Unknown field reasoning_effort", ["none", None, None]),
        (("none", "low"), "Bad request", ["none", None, None]),
    ],
)
def test_any_server_is_asked_to_reason_as_little_as_it_can(
    server, connect, refused, complaint, efforts
):
    server.respond = lambda r: (
        error(400, complaint) if r.get("reasoning_effort") in refused else HELLO
    )
    client = connect()
    assert client.ask(PROMPT, dict) == client.ask(PROMPT, dict)
    assert [request.get("reasoning_effort") for request in server.requests] == efforts


def test_a_prompt_that_is_too_long_is_halved_and_keeps_its_schema(server, connect):
    complaint = "The messages come to 9000 tokens, of which 300 are response_format schemas."
    too_long = error(400, complaint, code="context_length_exceeded", param="messages")
    server.play(too_long, HELLO)
    client = connect()

    found = list(ask_in_batches([range(8)], lambda b: [client.ask(PROMPT, dict)] * len(b), 1))

    assert [result for _, result in found] == [{"word": "hello"}] * 8
    assert [request["response_format"]["type"] for request in server.requests] == [
        "json_schema"
    ] * 3


def test_instructions_that_are_too_long_by_themselves_halt(server, connect, home):
    server.play(error(400, "The request exceeds the available context size"))
    (link_id,) = seed_links(home, ["https://example.edu/1"])
    with pytest.raises(HaltError, match="even a request with no page"):
        connect().ask(replace(PROMPT, links={link_id: 1}), dict)


def test_a_reply_that_never_comes_stays_booked_at_its_most(server, connect, home):
    server.respond = lambda _request: time.sleep(1.5)
    with pytest.raises(BadReplyError, match="no reply came"):
        connect(timeout_s=0.5).ask(PROMPT, dict)
    booked = spending(home.state, "call").select("outcome", "output_tokens", "is_estimate")
    assert booked.rows() == [("lost", 2000, True)]


def test_a_prompt_is_sized_before_sending_and_a_silent_cut_is_noticed(server, connect):
    long = Prompt("greet", "Reply in JSON.", "word " * 5000, PROMPT.schema)
    with pytest.raises(BadReplyError, match="do not fit"):
        connect(context_tokens=4096).ask(long, dict)
    assert server.requests == []
    server.play(completion({}, usage={"prompt_tokens": 4096, "completion_tokens": 5}))
    with pytest.raises(BadReplyError, match="read only 4,096 tokens"):
        connect(context_tokens=32_000).ask(long, dict)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, "Incorrect key sk-test-secret"), r"refused the key.*Incorrect key \[key\]$"),
        (error(429, code="insufficient_quota"), "no quota left"),
        (error(429, code="project_spend_limit_exceeded"), "no quota left"),
        (error(404, "No such model"), "no such model"),
        (error(400, param="model"), "refuses model"),
    ],
)
def test_what_no_retry_can_mend_halts_after_one_request(server, connect, response, cause):
    server.play(response)
    client = connect()
    with pytest.raises(HaltError, match=cause):
        list(ask_in_batches([[1], [2], [3]], lambda _batch: [client.ask(PROMPT, dict)], 4))
    assert len(server.requests) == 1


def test_a_server_that_is_down_halts(server, connect):
    server.shutdown()
    server.server_close()
    with pytest.raises(HaltError, match=r"Cannot reach the model server at '127\.0\.0\.1"):
        connect().ask(PROMPT, dict)


def test_a_short_retry_after_is_waited_out(server, connect):
    times, script = [], [error(429, headers={"Retry-After": "0.7"}), HELLO]
    server.respond = lambda _request: times.append(time.monotonic()) or script.pop(0)
    assert connect().ask(PROMPT, dict) == {"word": "hello"}
    assert times[1] - times[0] >= 0.7


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_puts_off_every_call(server, connect, as_date):
    later = format_datetime(clock.now() + timedelta(hours=1), usegmt=True) if as_date else 3600
    server.play(error(429, headers={"Retry-After": later}))
    client = connect()
    for _ in range(2):
        with pytest.raises(BusyError) as busy:
            client.ask(PROMPT, dict)
        assert busy.value.retry_after.total_seconds() == pytest.approx(3600, abs=60)
    assert len(server.requests) == 1


def test_a_server_that_stays_busy_is_left_for_later(server, connect, monkeypatch):
    monkeypatch.setattr(chat, "FIRST_WAIT", timedelta(milliseconds=1))
    server.play(error(503))
    with pytest.raises(BusyError):
        connect().ask(PROMPT, dict)
    assert len(server.requests) == chat.BUSY_TRIES


def test_options_that_a_server_refuses_are_dropped_once_and_for_all(server, connect):
    def respond(request):
        for option in ("response_format", "prompt_cache_options", "reasoning_effort"):
            if option in request:
                return error(400, f"Unsupported parameter: {option}", param=option)
        return completion('```json\n{"word": "hello"}\n```')

    server.respond = respond
    client = connect(dialect="openai")
    assert client.ask(PROMPT, dict) == client.ask(PROMPT, dict) == {"word": "hello"}
    formats = [request.get("response_format", {}).get("type") for request in server.requests]
    assert formats == ["json_schema", "json_object", None, None, None, None]
    assert "prompt_cache_breakpoint" in server.requests[0]["messages"][0]["content"][0]


@pytest.mark.parametrize(
    ("count", "letters", "is_enum"), [(250, 99, True), (251, 99, False), (1001, 4, False)]
)
def test_choices_past_the_enum_limits_become_plain_strings(count, letters, is_enum):
    assert ("enum" in one_of([f"{n:0{letters}}" for n in range(count)])) is is_enum


def test_calls_in_flight_keep_to_the_concurrency(server, connect):
    inside, peaks, pair = [], [], threading.Barrier(2, timeout=20)

    def respond(_request):
        inside.append(1)
        peaks.append(len(inside))
        if len(peaks) > 1:
            pair.wait()
        time.sleep(0.05)
        inside.pop()
        return HELLO

    server.respond = respond
    client = connect(concurrency=2)
    list(ask_in_batches([[n] for n in range(7)], lambda _batch: [client.ask(PROMPT, dict)], 6))
    assert max(peaks) == 2


@pytest.mark.parametrize("cap", [{"requests_per_minute": 2}, {"tokens_per_minute": 3500}])
@pytest.mark.slow
def test_rate_caps_hold_across_clients(connect, home, monkeypatch, cap):
    monkeypatch.setattr(ledger, "RATE_WINDOW", timedelta(seconds=1))
    for client in [connect(**cap) for _ in range(3)]:
        client.ask(PROMPT, dict)
    first, _, third = spending(home.state, "call")["called_at"]
    assert third - first >= timedelta(seconds=1)


def test_no_call_is_made_that_could_pass_the_monthly_cap(server, connect, home, monkeypatch):
    # A call costs $1.10, and could cost a little over $2.
    client = connect(monthly_cap_usd=4, input_usd_per_million=1000, output_usd_per_million=1000)
    client.ask(PROMPT, dict)
    client.ask(PROMPT, dict)
    with pytest.raises(HaltError, match=r"monthly cap of \$4 \(\$2.2000 is spent"):
        client.ask(PROMPT, dict)
    assert len(server.requests) == 2
    next_month = clock.now() + timedelta(days=32)
    monkeypatch.setattr(clock, "now", lambda: next_month)
    client.ask(PROMPT, dict)
    assert spending(home.state, "month")["cost_usd"].to_list() == pytest.approx([2.2, 1.1])


def test_an_unknown_price_is_never_shown_as_free_nor_capped(connect, home):
    connect(name="my-llama").ask(PROMPT, dict)
    assert spending(home.state, "month")["cost_usd"].to_list() == [None]
    with pytest.raises(InputError, match="price of my-llama is not known"):
        connect(monthly_cap_usd=1)


def test_cost_is_shared_among_links_and_charged_to_their_first_campaign(server, connect, home):
    one, two = "https://example.edu/1", "https://example.edu/2"
    seed_links(home, [one], "first")
    ids = seed_links(home, [one, two], "second")
    details = {"cached_tokens": 4000, "cache_write_tokens": 2000}
    usage = {"prompt_tokens": 10_000, "completion_tokens": 620, "prompt_tokens_details": details}
    server.play(completion({}, usage=usage))
    connect().ask(Prompt("greet", "JSON", "Hi", PROMPT.schema, {ids[0]: 3, ids[1]: 1}), dict)
    # 4,000 x $0.10 + 4,000 x $0.01 + 2,000 x $0.125 + 620 x $0.50, a million.
    shares = pytest.approx([0.00075, 0.00025])
    assert spending(home.state, "link")["cost_usd"].to_list() == shares
    by_campaign = spending(home.state, "campaign")
    assert by_campaign["campaign"].to_list() == ["first", "second"]
    assert by_campaign["cost_usd"].to_list() == shares
