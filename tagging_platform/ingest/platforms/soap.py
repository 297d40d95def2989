"""Marketing Cloud's SOAP API, with its sign-in."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime

import httpx2
from lxml import etree
from lxml.builder import ElementMaker
from pydantic import BaseModel, SecretStr

from tagging_platform.core.settings.writeback import Endpoint, WritebackSettings
from tagging_platform.ingest.platforms.api_connection import ApiError, Connection

Element = etree._Element  # noqa: SLF001 - lxml gives it no public name

_PARTNER = "http://exacttarget.com/wsdl/partnerAPI"
_ENVELOPE = "http://schemas.xmlsoap.org/soap/envelope/"
_SCHEMA_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance"
_SIGN_IN = "http://exacttarget.com"
# Salesforce advises no more than 2,000 calls a minute.
_GAP_S = 60 / 1900
_TOKEN_MARGIN_S = 200

E = ElementMaker(namespace=_PARTNER, nsmap={None: _PARTNER, "xsi": _SCHEMA_INSTANCE})
_S = ElementMaker(namespace=_ENVELOPE, nsmap={"s": _ENVELOPE})
_AUTH = ElementMaker(namespace=_SIGN_IN, nsmap={None: _SIGN_IN})


class _Token(BaseModel):
    access_token: SecretStr
    expires_in: float
    soap_instance_url: Endpoint


def of_type(name: str) -> dict[str, str]:
    return {f"{{{_SCHEMA_INSTANCE}}}type": name}


def text_of(element: Element, name: str) -> str:
    return element.findtext(f"{{*}}{name}") or ""


class Soap:
    """Signs in on first use, and again shortly before the token runs out."""

    def __init__(self, client: httpx2.Client, settings: WritebackSettings) -> None:
        url = str(settings.marketing_cloud_auth_url)
        self._api = Connection(client, "Marketing Cloud", url, _explain)
        self._settings = settings
        self._token = self._url = ""
        self._expires_at = 0.0

    def retrieve(
        self,
        kind: str,
        properties: Sequence[str],
        where: tuple[str, Sequence[str]] | None = None,
        during: tuple[str, datetime, datetime] | None = None,
    ) -> Iterator[Element]:
        """Every object, over as many pages as it takes.

        `where` is a property and its values, and `during` one and its first and last instant.
        """
        request = [E.ObjectType(kind), *map(E.Properties, properties), *_filter(where, during)]
        while True:
            reply = self._call("Retrieve", E.RetrieveRequestMsg(E.RetrieveRequest(*request)))
            status = text_of(reply, "OverallStatus")
            if status not in ("OK", "MoreDataAvailable"):
                raise ApiError(f"Marketing Cloud answered: {self._api.scrubbed(status)}")
            yield from reply.iterfind("{*}Results")
            if status == "OK":
                return
            request = [E.ContinueRequest(text_of(reply, "RequestID"))]

    def change(
        self, action: str, objects: Sequence[Element], options: Sequence[Element] = ()
    ) -> list[str | None]:
        """Create, Update or Delete. For each object in turn, the reason if it was refused."""
        request = E(f"{action}Request", E.Options(*options), *objects)
        reply = self._call(action, request, is_idempotent=action != "Create")
        results = reply.findall("{*}Results")
        if len(results) != len(objects):
            cause = self._api.scrubbed(" ".join(map(str, reply.itertext())))
            raise ApiError(f"Marketing Cloud refused the request: {cause}")
        return [
            None
            if text_of(result, "StatusCode") == "OK"
            else self._api.scrubbed(text_of(result, "StatusMessage") or "no reason was given")
            for result in results
        ]

    def _call(self, action: str, request: Element, *, is_idempotent: bool = True) -> Element:
        if not self._token or time.monotonic() > self._expires_at:
            self._sign_in()
        envelope = _S.Envelope(_S.Header(_AUTH.fueloauth(self._token)), _S.Body(request))
        response = self._api.call(
            "POST",
            self._url,
            gap_s=_GAP_S,
            is_idempotent=is_idempotent,
            content=etree.tostring(envelope, encoding="utf-8"),
            headers={"SOAPAction": action, "Content-Type": "text/xml; charset=utf-8"},
        )
        try:
            return _parse(response).findall("{*}Body/*")[0]
        except (etree.XMLSyntaxError, IndexError):
            raise self._api.unexpected() from None

    def _sign_in(self) -> None:
        settings = self._settings
        secret = self._api.reveal(settings.marketing_cloud_client_secret or SecretStr(""))
        body: dict[str, object] = {
            "grant_type": "client_credentials",
            "client_id": settings.marketing_cloud_client_id,
            "client_secret": secret,
        }
        if settings.marketing_cloud_account_id:
            body["account_id"] = settings.marketing_cloud_account_id
        try:
            reply = self._api.call("POST", "/v2/token", gap_s=_GAP_S, json=body)
        except ApiError as error:
            # Without its status, a refused sign-in is not taken for a refused batch.
            raise ApiError(str(error)) from None
        token = self._api.read(_Token, reply)
        self._token = self._api.reveal(token.access_token)
        self._url = f"{token.soap_instance_url}/Service.asmx"
        self._expires_at = time.monotonic() + token.expires_in - _TOKEN_MARGIN_S


def _filter(
    where: tuple[str, Sequence[str]] | None, during: tuple[str, datetime, datetime] | None
) -> list[Element]:
    tests = []
    if where:
        name, values = where
        # IN is refused with a single value.
        operator = E.SimpleOperator("IN" if len(values) > 1 else "equals")
        tests.append((E.Property(name), operator, *map(E.Value, values)))
    if during:
        limits = (E.DateValue(each.isoformat(timespec="milliseconds")) for each in during[1:])
        tests.append((E.Property(during[0]), E.SimpleOperator("between"), *limits))
    simple = of_type("SimpleFilterPart")
    if len(tests) < 2:
        return [E.Filter(simple, *test) for test in tests]
    left, right = E.LeftOperand(simple, *tests[0]), E.RightOperand(simple, *tests[1])
    return [E.Filter(of_type("ComplexFilterPart"), left, E.LogicalOperator("AND"), right)]


def _parse(response: httpx2.Response) -> Element:
    return etree.fromstring(response.content, etree.XMLParser(resolve_entities=False))


def _explain(response: httpx2.Response) -> str:
    if "json" in response.headers.get("Content-Type", ""):
        return str(response.json()["error_description"])
    return _parse(response).findtext(".//{*}faultstring") or ""
