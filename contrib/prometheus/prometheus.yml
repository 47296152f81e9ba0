# Scrapes one reaper daemon and loads its alerts. Merge it into your own file.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: reaper # ReaperDown looks for this name
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:17327"]
