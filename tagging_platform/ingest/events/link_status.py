"""Judges stored links under today's exclusions, traps and goals."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tagging_platform.core.settings.ingest import IngestSettings
from tagging_platform.core.urls.url_patterns import matches
from tagging_platform.ingest.events.campaign_inputs import CampaignInputs
from tagging_platform.pages.links.link_verdicts import LinkVerdict, judge_link
from tagging_platform.storage.exclusions import Exclusions


@dataclass
class LinkJudge:
    """Judges links and caches the verdicts, since campaigns share most of their links."""

    inputs: Mapping[str, CampaignInputs]
    exclusions: Exclusions
    settings: IngestSettings
    redirects: Mapping[str, str] = field(default_factory=dict)
    """Where links led when they were fetched, as `links.registry.known_redirects` has it."""
    _verdicts: dict[tuple[str, frozenset[str]], LinkVerdict] = field(default_factory=dict)

    def verdict(self, campaign_key: str, url: str) -> LinkVerdict:
        """Judges a link without the recipient parameters found in any of its campaign's files."""
        tokens = self.inputs[campaign_key].token_parameters
        if (url, tokens) not in self._verdicts:
            parameters = (*self.exclusions.parameters, *tokens)
            exclusions = self.exclusions.model_copy(update={"parameters": parameters})
            verdict = judge_link(url, exclusions)
            # The first release followed such redirects, so its clicks keep the page it found.
            if verdict.is_click_redirect and url in self.redirects:
                verdict = judge_link(self.redirects[url], exclusions)
            self._verdicts[url, tokens] = verdict
        return self._verdicts[url, tokens]

    def is_trap(self, campaign_key: str, url: str) -> bool:
        return url in self.inputs[campaign_key].trap_links or any(
            matches(pattern, url) for pattern in self.settings.trap_links
        )

    def goal_at(self, url: str) -> str | None:
        for name, goal in sorted(self.settings.goals.items()):
            if any(matches(pattern, url) for pattern in goal.url_patterns):
                return name
        return None
