# Prometheus alert rules for one tollmap server, scraped as the job "tollmap". Name this file under `rule_files`.
groups:
  - name: tollmap
    rules:
      - alert: TollmapDown
        expr: up{job="tollmap"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The server does not answer."
      - alert: TollmapStoreDown
        expr: tollmap_store_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The database cannot be reached. Plans come from memory, and are growing stale."
      - alert: TollmapNoCrawler
        expr: time() - tollmap_crawler_seen_seconds > 5400
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No crawl has begun for 90 minutes, or the crawler cannot write."
      - alert: TollmapBehind
        expr: tollmap_backlog_age_seconds > 3600
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "A target has been due for over an hour, so crawling has stopped or cannot keep up."
      - alert: TollmapNetworkDown
        expr: tollmap_network_up == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "No host answers, so our own network is down."
      - alert: TollmapSourceFailing
        expr: tollmap_source_ok == 0
        for: 3h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} fails, or lists far less than it did."
      - alert: TollmapCatalogueShrank
        expr: tollmap_capabilities < 0.8 * tollmap_capabilities offset 1h
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A fifth of the catalogue has left within an hour."
      - alert: TollmapRankingDegraded
        expr: tollmap_ranking_degraded == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "The ranking model is missing, so nothing is selected."
      - alert: TollmapSlowPlans
        expr: histogram_quantile(0.95, rate(tollmap_resolve_seconds_bucket[5m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Plans are slow. The server is short of CPU, or they wait for probes on demand."
