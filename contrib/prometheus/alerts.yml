groups:
  - name: reaper
    rules:
      - alert: ReaperDown
        expr: up{job="reaper"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "reaper on {{ $labels.instance }} does not answer"
          description: The daemon has stopped, or could not take its port. Run reaper doctor there.

      - alert: ReaperStuck
        expr: time() - reaper_last_survey_timestamp_seconds > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "reaper on {{ $labels.instance }} has stopped surveying"
          description: No survey has finished for 15 minutes, so nothing is being parked. Read the daemon's log.

      - alert: ReaperNothingToPark
        expr: |
          reaper_pressure_level > 0
            and on (job, instance) reaper_sessions > 0
            unless on (job, instance) reaper_sessions{verdict="eligible"} > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.scope }} on {{ $labels.instance }} is short of memory and no session can be parked"
          description: reaper list gives the reason why each session is left running.

      # Not >= 3: increase() extrapolates, and is seldom a whole number.
      - alert: ReaperParksFailing
        expr: sum by (job, instance) (increase(reaper_parks_total{result="failed"}[1h])) > 2.5
        labels:
          severity: warning
        annotations:
          summary: "Parks keep failing on {{ $labels.instance }}"
          description: Three or more attempts failed within an hour. The daemon's log has the cause of each.

      - alert: ReaperSessionsUnreadable
        expr: reaper_sessions{verdict="unreadable"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "reaper cannot read {{ $labels.agent }} sessions on {{ $labels.instance }}"
          description: An update has probably changed the agent's screen or files, and these sessions will not be parked. Run reaper doctor there.

      - alert: ReaperBrakesOften
        expr: increase(reaper_brake_seconds_total[1h]) > 120
        labels:
          severity: warning
        annotations:
          summary: "Builds keep being paused on {{ $labels.instance }}"
          description: They waited for parks for over 2 minutes in the last hour. A higher park_below or a shorter schedule.idle makes room sooner.

      - alert: ReaperOrphansRemain
        expr: reaper_agent_memory_bytes{state="orphaned"} > 2^30
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Dead sessions have left over 1 GiB running on {{ $labels.instance }}"
          description: reaper orphans lists what the daemon may not end unasked, and ends those that you name.

      - alert: ReaperBackgroundHolds
        expr: |
          reaper_agent_memory_bytes{state="background"} > 2^30
            and on (job, instance) reaper_pressure_level > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Background sessions hold over 1 GiB on {{ $labels.instance }}, which is short of memory"
          description: reaper never parks these. reaper list names them, and says how to stop each.

      - alert: ReaperOOMKill
        expr: increase(reaper_oom_kills_total[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "The kernel killed a process for memory on {{ $labels.instance }}"
          description: Parking came too late or freed too little. journalctl -k names the victim. Consider a higher park_below.
