# Paste this at https://api.slack.com/apps → Create New App → From a manifest.
# It uses Socket Mode, which needs no public address. For signed HTTP, see docs/setup.md.
display_information:
  name: Behalf
  description: Does work for you, with your access and no more.
  background_color: "#1f3a5f"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Behalf
    always_online: true
  shortcuts:
    - name: Writing help
      type: message
      callback_id: writing_help
      description: Summarise, draft a reply or rewrite
  slash_commands:
    - command: /behalf
      description: Projects, grants, rules and approvals
      usage_hint: help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read # hear mentions
      - chat:write # answer, and post and update cards
      - commands # /behalf
      - reactions:write # show that a request is being worked on
      - reactions:read # automations that a reaction sets off
      - im:history # hear DMs
      - im:write # start a DM for a private answer or an assigned task
      - channels:history # read the thread around a mention
      - groups:history
      - mpim:history
      - channels:read # know who can see a channel
      - groups:read
      - mpim:read
      - files:read # documents, pictures, voice clips and transcripts
      - files:write # hand back tables and long documents as files
      - search:read.public # search public channels
      - users:read # tell members from guests and outsiders
      - users:read.email # Reply-To, and finding a colleague's address
      - usergroups:read # shares, grants and rules for a group
settings:
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.im
      - message.mpim
      - message.channels
      - message.groups
      - reaction_added
      - member_joined_channel
      - member_left_channel
      - channel_left
      - group_left
      - channel_shared
      - team_join
      - user_change
      - subteam_members_changed
      - subteam_updated
