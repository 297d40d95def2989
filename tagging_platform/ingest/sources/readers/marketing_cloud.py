"""Marketing Cloud's tracking events, through SOAP, in the columns of a tracking extract."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

import httpx2
from more_itertools import chunked

from tagging_platform.core import clock
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.platforms.soap import Element, Soap, text_of
from tagging_platform.ingest.sources.readers.event_log import Event, EventLog
from tagging_platform.ingest.sources.readers.sent_links import Campaign, Content

# Its servers keep Central Standard Time all year.
_SERVER_TIME = timezone(timedelta(hours=-6))
_EVENT_TYPES = {
    "SentEvent": "Sent",
    "ClickEvent": "Click",
    "UnsubEvent": "Unsubscribe",
    "BounceEvent": "Bounce",
    # It also has the unsubscribes that came by an import or a form, which are no events.
    "ListSubscriber": "Unsubscribe",
}
_KEY = "SubscriberKey"
_PAGE_SIZE, _KEYS_AT_ONCE = 2500, 500
_MOST_KNOWN_KEYS = 1_000_000


class MarketingCloudReader(EventLog):
    """An event names a subscriber key, whose address is looked up unless it is one."""

    sends = ("SentEvent", "ClickEvent")
    consent = ("UnsubEvent", "BounceEvent", "ListSubscriber")
    campaign_fields = ("SendID",)
    name_field = "EmailName"

    def __init__(self, client: httpx2.Client, settings: WritebackSettings) -> None:
        self._soap = Soap(client, settings)
        self._addresses: dict[str, str | None] = {}

    def check(self) -> str:
        now = clock.now()
        for kind in _EVENT_TYPES:
            next(self.events(kind, now - timedelta(minutes=1), now), None)
        return "Marketing Cloud accepts the client id and secret."

    def events(self, kind: str, start: datetime, end: datetime) -> Iterator[list[Event]]:
        if kind == "ListSubscriber":
            time, properties, where = "ModifiedDate", [], ("Status", ["Unsubscribed"])
        else:
            time, properties, where = "EventDate", ["SendID", "EventType"], None
            properties += ["URL"] if kind == "ClickEvent" else []
        last = end - timedelta(milliseconds=1)
        during = (time, start.astimezone(_SERVER_TIME), last.astimezone(_SERVER_TIME))
        found = self._soap.retrieve(kind, [_KEY, time, *properties], where, during)
        for page in chunked((_event(kind, each, time) for each in found), _PAGE_SIZE):
            self._look_up({each[_KEY] for each in page})
            yield [each | {"EmailAddress": self._addresses.get(each[_KEY])} for each in page]

    def describe(self, campaign_id: str, event: Event) -> Campaign:  # noqa: ARG002
        sends = self._soap.retrieve("Send", ["ID", "EmailName"], ("ID", [campaign_id]))
        return Campaign(name=next((text_of(each, "EmailName") for each in sends), None) or None)

    def email(self, campaign_id: str, campaign: Campaign) -> Content:  # noqa: ARG002
        links = self._soap.retrieve("LinkSend", ["SendID", "Link.URL"], ("SendID", [campaign_id]))
        return [url for each in links if (url := each.findtext("{*}Link/{*}URL"))]

    def _look_up(self, keys: set[str]) -> None:
        if len(self._addresses) > _MOST_KNOWN_KEYS:
            self._addresses.clear()
        unknown = sorted(
            key for key in keys if key and "@" not in key and key not in self._addresses
        )
        for some in chunked(unknown, _KEYS_AT_ONCE):
            found = self._soap.retrieve("Subscriber", [_KEY, "EmailAddress"], (_KEY, some))
            # Keys are compared without regard to case.
            addresses = {text_of(s, _KEY).lower(): text_of(s, "EmailAddress") for s in found}
            self._addresses |= {key: addresses.get(key.lower()) for key in some}


def _event(kind: str, result: Element, time: str) -> Event:
    try:
        when = datetime.fromisoformat(text_of(result, time))
    except ValueError:
        raise ApiError("Marketing Cloud's reply has an event with no readable time.") from None
    send_id = text_of(result, "SendID")
    event = {
        "SendID": None if send_id in ("", "0") else send_id,
        _KEY: text_of(result, _KEY),
        "EventDate": when.replace(tzinfo=when.tzinfo or _SERVER_TIME).isoformat(),
        "EventType": _EVENT_TYPES[kind],
    }
    if kind == "ClickEvent":
        event["URL"] = text_of(result, "URL")
    if kind == "BounceEvent":
        # HardBounce, SoftBounce or OtherBounce.
        event["BounceCategory"] = text_of(result, "EventType") or "Unknown"
    return event
