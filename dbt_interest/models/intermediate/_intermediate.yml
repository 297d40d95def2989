models:
  - name: int_all_engagements
    description: >
      One row per engagement: a recipient on a link in a campaign or, on a site, in a session.
      Source ids are joined into recipients, and a click and the page view it caused are one.
  - name: int_decay_anchor
    description: One row, with the time to which the ages of engagements run.
  - name: int_engagements
    description: >
      The engagements that are not on a sensitive page, with their ages. Whatever speaks of a person
      reads these.
  - name: int_tag_set_topics
    description: >
      One row per tag set (the tags of a link during one period) and topic, rolled up the tree.
  - name: int_profile_topics
    description: Those rows that may reach a person. Whatever speaks of a person reads these.
  - name: int_sensitive_links
    description: >
      One row per link whose page is or was sensitive, or held for a topic or for its subject. It
      `is_wholly_withheld` unless only its discovered topics are held.
  - name: int_sends
    description: One row per recipient and campaign that reached them.
  - name: int_send_days
    description: One row per campaign and day on which it was emailed, or null, with its people.
  - name: int_campaign_pages
    description: One row per campaign, page that it offered, and tag set under which it did.
  - name: int_campaign_topics
    description: One row per campaign and topic, with the number of its links on that topic.
  - name: int_offered_topics
    description: The same, counting only the links that can earn a person the topic.
  - name: int_takes
    description: >
      One row per engagement that earns a topic. A person's `takes` of one link in one campaign add
      up to 1.
  - name: int_campaign_sizes
    description: One row per campaign with links that can earn a person a topic, with their number.
  - name: int_offer_shares
    description: One row per campaign and topic, with its share of what the campaign offered.
  - name: int_exposures
    description: >
      One row per recipient and campaign that offered them a topic, with its age, its links and how
      many they took.
  - name: int_take_rate
    description: One row, with the share of all links sent that were taken.
  - name: int_decayed_exposures
    description: The exposures of those who took anything, with the weight of each in an affinity.
  - name: int_decayed_takes
    description: The takes, with that weight.
  - name: int_recipient_trends
    description: One row per recipient and topic that is rising or cooling for them.
  - name: int_recipient_scores
    description: One row per recipient and topic engaged with, with the decayed score.
  - name: int_recipient_offers
    description: The scores, with the links on each topic that the person was sent and took.
  - name: int_readers
    description: >
      One row per person with an address or an attribute, and their engagements that earn a topic.
  - name: int_attribute_values
    description: One row per person and attribute that is not sensitive, with their group's label.
  - name: int_attribute_groups
    description: One row per reader and attribute that is not sensitive, with their group.
  - name: int_goals
    description: One row per conversion, whether or not its person is known.
  - name: int_goal_pages
    description: One row per page that is a goal's own form or thank-you page.
  - name: int_content_engagements
    description: The engagements on other pages. Attribution, synergy and gaps read these.
  - name: int_touches
    description: One row per conversion and engagement in the look-back before it, with its credits.
  - name: int_goal_credits
    description: One row per conversion, touch, and topic or page that the touch gives credit to.
  - name: int_filter_pages
    description: One row per page that was never sensitive, and tag set under which it was offered.
  - name: int_journey_points
    description: One row per tag set, channel and point of a journey, with the people who read it.
  - name: int_journey_roles
    description: One row per topic that is clearly read at one point of people's journeys.
  - name: int_gap_doubts
    description: >
      One row per topic, with what speaks against a gap: reading that is a few people's, and emailed
      links that were passed over.
  - name: int_engagement_outcomes
    description: One row per engagement, with the send before it and the conversions after it.
  - name: int_page_days
    description: The outcomes' totals by page, tag set and day. Its rows are to be added up.
  - name: int_topic_reach
    description: The rows of topic_reach, under the topics' numbers.
  - name: int_lookback_engagements
    description: >
      One row per person and tag set that they engaged with in their look-back window, for those
      who converted and those who did not.
  - name: int_topic_pairs
    description: >
      One row per pair of unrelated topics, band of reading and outcome, with counts of people.
  - name: int_synergy_evidence
    description: >
      One row per pair of topics, with a z score for their doing more together than apart.
  - name: int_session_steps
    description: One row per page view, with the views before and after it in its session.
  - name: int_segment_members
    description: >
      One row per segment and member. Each condition of a rule has a bit, and a person is a member
      if the bits of the conditions that they meet make a pattern that the rule admits.
  - name: int_holdout_members
    description: One row per holdout and person, on record or drawn into a group by this build.
  - name: int_holdout_goals
    description: One row per holdout and time that anyone reached its goal.
  - name: int_recipient_ids
    description: One row per person, with the id that the marts show for their number.
