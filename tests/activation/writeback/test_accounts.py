import pytest

from tagging_platform.activation.writeback.destinations import open_destination
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.platforms.platform_accounts import account_settings
from tagging_platform.storage.saved_secrets import save_secrets
from tests.activation.writeback.lab import Lab, settings_for
from tests.activation.writeback.platforms import SECRET, RefusalError
from tests.activation.writeback.rest_platforms import Mailchimp


def test_a_platform_that_an_admin_connected_can_be_synced_to(platform, open_home):
    keys = settings_for(platform)
    typed = [key for key in keys if key.endswith("auth_url") or not key.endswith("url")]
    saved = {key.removeprefix("writeback__"): keys.pop(key) for key in typed}
    home = open_home(**keys)
    save_secrets(home.secrets, platform.name, saved)
    lab = Lab(home, platform)
    lab.start_with(30)
    assert len(platform.synced) == 30
    assert SECRET.encode() not in lab.stored_bytes()
    assert [file.stat().st_mode & 0o777 for file in home.secrets.iterdir()] == [0o600]


def test_the_settings_outrank_what_was_saved(open_home):
    home = open_home(writeback__klaviyo_api_key="stated")
    save_secrets(home.secrets, "klaviyo", {"klaviyo_api_key": "saved"})
    assert (
        account_settings(
            home.secrets, home.settings.writeback, "klaviyo"
        ).klaviyo_api_key.get_secret_value()
        == "stated"
    )


def test_mailchimps_reason_comes_from_its_list_of_errors(time, open_home):
    def refuse(_call):
        raise RefusalError(400, "None of the emails provided were subscribed to the list")

    with Mailchimp(time) as platform:
        platform.before = refuse
        with (
            open_destination(open_home(**settings_for(platform)), "mailchimp") as destination,
            pytest.raises(ApiError, match="None of the emails provided"),
        ):
            destination.create_list("a tag")
