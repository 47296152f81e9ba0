# Run with: promtool test rules alerts_test.yml
# In each case the alert fires for "box" alone, and not before it should.
rule_files:
  - alerts.yml

tests:
  - name: ReaperDown
    interval: 1m
    input_series:
      - series: up{job="reaper", instance="box"}
        values: 1x9 0x30
      - series: up{job="reaper", instance="calm"}
        values: 1x9 0 0 1x30
      - series: up{job="node", instance="box"}
        values: 0x40
    alert_rule_test:
      - alertname: ReaperDown
        eval_time: 12m
        exp_alerts: []
      - alertname: ReaperDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, severity: warning}
            exp_annotations:
              summary: reaper on box does not answer
              description: The daemon has stopped, or could not take its port. Run reaper doctor there.

  - name: ReaperStuck
    interval: 1m
    input_series:
      - series: reaper_last_survey_timestamp_seconds{job="reaper", instance="box"}
        values: 0+60x5 300x30
      - series: reaper_last_survey_timestamp_seconds{job="reaper", instance="calm"}
        values: 0+60x40
    alert_rule_test:
      - alertname: ReaperStuck
        eval_time: 19m
        exp_alerts: []
      - alertname: ReaperStuck
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, severity: warning}
            exp_annotations:
              summary: reaper on box has stopped surveying
              description: No survey has finished for 15 minutes, so nothing is being parked. Read the daemon's log.

  - name: ReaperNothingToPark
    interval: 1m
    input_series:
      - series: reaper_pressure_level{job="reaper", instance="box", kind="host", scope="host"}
        values: 0x4 1x4 2x30
      - series: reaper_pressure_level{job="reaper", instance="box", kind="budget", scope="budget"}
        values: 0x40
      - series: reaper_sessions{job="reaper", instance="box", agent="claude", verdict="eligible"}
        values: 0x40
      - series: reaper_sessions{job="reaper", instance="box", agent="claude", verdict="busy"}
        values: 3x40
      - series: reaper_pressure_level{job="reaper", instance="calm", kind="host", scope="host"}
        values: 1x40
      - series: reaper_sessions{job="reaper", instance="calm", agent="claude", verdict="eligible"}
        values: 1x40
      - series: reaper_pressure_level{job="reaper", instance="empty", kind="host", scope="host"}
        values: 1x40
      - series: reaper_sessions{job="reaper", instance="empty", agent="claude", verdict="eligible"}
        values: 0x40
    alert_rule_test:
      - alertname: ReaperNothingToPark
        eval_time: 12m
        exp_alerts: []
      - alertname: ReaperNothingToPark
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, kind: host, scope: host, severity: warning}
            exp_annotations:
              summary: host on box is short of memory and no session can be parked
              description: reaper list gives the reason why each session is left running.

  - name: ReaperParksFailing
    interval: 1m
    input_series:
      - series: reaper_parks_total{job="reaper", instance="box", trigger="pressure", result="failed"}
        values: 0x69 1x4 2x30
      - series: reaper_parks_total{job="reaper", instance="box", trigger="schedule", result="failed"}
        values: 0x84 1x20
      - series: reaper_parks_total{job="reaper", instance="calm", trigger="pressure", result="parked"}
        values: 0+1x100
    alert_rule_test:
      - alertname: ReaperParksFailing
        eval_time: 80m
        exp_alerts: []
      - alertname: ReaperParksFailing
        eval_time: 86m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, severity: warning}
            exp_annotations:
              summary: Parks keep failing on box
              description: Three or more attempts failed within an hour. The daemon's log has the cause of each.

  - name: ReaperSessionsUnreadable
    interval: 1m
    input_series:
      - series: reaper_sessions{job="reaper", instance="box", agent="claude", verdict="unreadable"}
        values: 2x40
      - series: reaper_sessions{job="reaper", instance="calm", agent="claude", verdict="unreadable"}
        values: 1x9 stale
      - series: reaper_sessions{job="reaper", instance="calm", agent="claude", verdict="busy"}
        values: 1x40
    alert_rule_test:
      - alertname: ReaperSessionsUnreadable
        eval_time: 20m
        exp_alerts: []
      - alertname: ReaperSessionsUnreadable
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, agent: claude, verdict: unreadable, severity: warning}
            exp_annotations:
              summary: reaper cannot read claude sessions on box
              description: An update has probably changed the agent's screen or files, and these sessions will not be parked. Run reaper doctor there.

  - name: ReaperBrakesOften
    interval: 1m
    input_series:
      - series: reaper_brake_seconds_total{job="reaper", instance="box"}
        values: 0+5x60
      - series: reaper_brake_seconds_total{job="reaper", instance="calm"}
        values: 0x9 30x50
    alert_rule_test:
      - alertname: ReaperBrakesOften
        eval_time: 20m
        exp_alerts: []
      - alertname: ReaperBrakesOften
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, severity: warning}
            exp_annotations:
              summary: Builds keep being paused on box
              description: They waited for parks for over 2 minutes in the last hour. A higher park_below or a shorter schedule.idle makes room sooner.

  - name: ReaperOrphansRemain
    interval: 1m
    input_series:
      - series: reaper_agent_memory_bytes{job="reaper", instance="box", state="orphaned"}
        values: 2000000000x40
      - series: reaper_agent_memory_bytes{job="reaper", instance="swept", state="orphaned"}
        values: 2000000000x3 1000000x36
      - series: reaper_agent_memory_bytes{job="reaper", instance="swept", state="held"}
        values: 2000000000x40
    alert_rule_test:
      - alertname: ReaperOrphansRemain
        eval_time: 29m
        exp_alerts: []
      - alertname: ReaperOrphansRemain
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, state: orphaned, severity: warning}
            exp_annotations:
              summary: Dead sessions have left over 1 GiB running on box
              description: reaper orphans lists what the daemon may not end unasked, and ends those that you name.

  - name: ReaperBackgroundHolds
    interval: 1m
    input_series:
      - series: reaper_agent_memory_bytes{job="reaper", instance="box", state="background"}
        values: 2000000000x30
      - series: reaper_pressure_level{job="reaper", instance="box", kind="host", scope="host"}
        values: 0x9 1x20
      - series: reaper_agent_memory_bytes{job="reaper", instance="roomy", state="background"}
        values: 2000000000x30
      - series: reaper_pressure_level{job="reaper", instance="roomy", kind="host", scope="host"}
        values: 0x30
    alert_rule_test:
      - alertname: ReaperBackgroundHolds
        eval_time: 15m
        exp_alerts: []
      - alertname: ReaperBackgroundHolds
        eval_time: 21m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, state: background, severity: warning}
            exp_annotations:
              summary: Background sessions hold over 1 GiB on box, which is short of memory
              description: reaper never parks these. reaper list names them, and says how to stop each.

  - name: ReaperOOMKill
    interval: 1m
    input_series:
      - series: reaper_oom_kills_total{job="reaper", instance="box"}
        values: 0x9 1x30
      - series: reaper_oom_kills_total{job="reaper", instance="calm"}
        values: 4x9 0x30
    alert_rule_test:
      - alertname: ReaperOOMKill
        eval_time: 8m
        exp_alerts: []
      - alertname: ReaperOOMKill
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: reaper, instance: box, severity: critical}
            exp_annotations:
              summary: The kernel killed a process for memory on box
              description: Parking came too late or freed too little. journalctl -k names the victim. Consider a higher park_below.
