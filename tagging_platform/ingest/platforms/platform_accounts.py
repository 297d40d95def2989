"""A home's one account on each platform: from the settings, or else as an admin connected it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.storage.saved_secrets import read_secrets


class Platform(NamedTuple):
    """`needs` names the `writeback` settings without which it cannot be reached."""

    title: str
    needs: tuple[str, ...]

    def is_set_in(self, settings: WritebackSettings) -> bool:
        return all(getattr(settings, key) for key in self.needs)


PLATFORMS = {
    "mailchimp": Platform("Mailchimp", ("mailchimp_api_key",)),
    "klaviyo": Platform("Klaviyo", ("klaviyo_api_key",)),
    "hubspot": Platform("HubSpot", ("hubspot_access_token",)),
    "marketing-cloud": Platform(
        "Marketing Cloud",
        ("marketing_cloud_auth_url", "marketing_cloud_client_id", "marketing_cloud_client_secret"),
    ),
}


def account_settings(
    secrets_folder: Path, settings: WritebackSettings, platform: str
) -> WritebackSettings:
    """The `writeback` settings, with their gaps filled from what was saved for the platform."""
    return with_saved(settings, read_secrets(secrets_folder, platform))


def with_saved(settings: WritebackSettings, saved: Mapping[str, str]) -> WritebackSettings:
    stated = {key: value for key, value in settings if value not in (None, "")}
    return WritebackSettings.model_validate({**saved, **stated})
