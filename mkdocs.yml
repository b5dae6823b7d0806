# The manual. Build or serve it with scripts/docs.
site_name: Cellwright
strict: true
use_directory_urls: false # So that site/ can also be read straight from disk.
hooks: [scripts/manual/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # The theme's fonts would come from another site.
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # The same anchors as on GitHub.

nav:
  - Start:
      - index.md
      - start/overview.md
      - start/install.md
      - start/tutorial.md
      - start/concepts.md
  - Guides:
      - Drive a browser:
          - guides/sessions.md
          - guides/reading.md
          - guides/files.md
          - guides/extracting.md
          - guides/scraping.md
          - guides/crawls.md
          - guides/browsers.md
          - guides/sleep.md
      - Connect an agent or a program:
          - guides/mcp.md
          - guides/oauth.md
          - guides/integrations.md
          - guides/tools.md
          - guides/cli.md
          - guides/cdp.md
          - guides/webdriver.md
          - guides/compat.md
      - Trust an agent with logins:
          - guides/policy.md
          - guides/vault.md
          - guides/approvals.md
          - guides/profiles.md
          - guides/extension.md
      - Watch and take over:
          - guides/console.md
          - guides/live-view.md
      - Replay and repeat:
          - guides/recordings.md
          - guides/forks.md
          - guides/routines.md
          - guides/schedules.md
      - Run it for others:
          - guides/accounts.md
          - guides/keys.md
          - guides/audit.md
          - guides/usage.md
          - guides/billing.md
          - guides/webhooks.md
  - Reference:
      - reference/index.md
      - reference/actions.md
      - reference/snapshots.md
      - reference/routine-steps.md
      - reference/routine-checks.md
      - reference/recording-format.md
      - reference/live-protocol.md
      - reference/python.md
      - reference/typescript.md
      - reference/http.md
      - reference/rest-api.md
      - reference/commands.md
      - reference/settings.md
  - Operations:
      - operations/deploying.md
      - operations/operating.md
      - operations/monitoring.md
      - operations/storage.md
      - operations/backups.md
      - operations/fault-drill.md
      - performance.md
      - operations/security.md
      - operations/architecture.md
      - operations/developing.md
