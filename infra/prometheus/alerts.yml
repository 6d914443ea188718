# docs/runbook.md states the objectives and what to do about each alert. alerts.test.yml tests them.
# Prometheus 3 writes a bucket's bound as 30.0, and 2 as 30.

groups:
  - name: objectives
    rules:
      # At 14.4 times the allowed rate, an hour spends 2% of the month's errors. The short window ends the alert.
      - alert: ApiFailing
        expr: |
          sum(rate(assay_http_requests_total{status=~"5.."}[1h])) / sum(rate(assay_http_requests_total[1h])) > 14.4 * 0.001
          and
          sum(rate(assay_http_requests_total{status=~"5.."}[5m])) / sum(rate(assay_http_requests_total[5m])) > 14.4 * 0.001
        for: 2m
        labels: {severity: page}
        annotations: {summary: The API is spending its error budget fast.}

      - alert: ApiErrorBudget
        expr: |
          sum(rate(assay_http_requests_total{status=~"5.."}[1d])) / sum(rate(assay_http_requests_total[1d])) > 0.001
          and
          sum(rate(assay_http_requests_total{status=~"5.."}[2h])) / sum(rate(assay_http_requests_total[2h])) > 0.001
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: The API fails more often than its objective allows.}

      - alert: ApiSlow
        expr: |
          sum(rate(assay_http_request_duration_seconds_bucket{method="GET", le="0.5"}[30m]))
            / sum(rate(assay_http_request_duration_seconds_count{method="GET"}[30m])) < 0.99
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: Over 1% of reads take more than half a second.}

      - alert: WorkWaits
        expr: |
          sum by (queue) (rate(assay_message_wait_seconds_bucket{le=~"30(\\.0)?"}[30m]))
            / sum by (queue) (rate(assay_message_wait_seconds_count[30m])) < 0.95
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Over 5% of the {{ $labels.queue }} queue waits more than 30 seconds for a worker."}

      # One user's unusable file is no alert.
      - alert: RunsFailing
        expr: |
          sum(increase(assay_runs_ended_total{status="failed"}[1h])) / sum(increase(assay_runs_ended_total[1h])) > 0.05
          and
          sum(increase(assay_runs_ended_total{status="failed"}[1h])) >= 5
        for: 5m
        labels: {severity: page}
        annotations: {summary: Over 5% of the last hour's runs failed.}

  - name: causes
    rules:
      # A stopped container leaves DNS, and then has no `up` at all.
      - alert: ServiceDown
        expr: group by (service) (last_over_time(up{job="assay"}[1d])) unless on (service) up{job="assay"} == 1
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No replica of {{ $labels.service }} is running."}

      - alert: ServerUnreachable
        expr: min by (server) (assay_server_reachable) == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "A replica cannot reach its {{ $labels.server }} server."}

      # Only the queues whose messages take moments. A stage may rightly hold one for an hour.
      - alert: QueueStalled
        expr: |
          max by (queue) (assay_queue_messages{queue=~"commands|signals|oversight|reviews|conversations"}) > 0
          unless
          sum by (queue) (rate(assay_messages_total{result="done"}[2m])) > 0
        for: 3m
        labels: {severity: page}
        annotations: {summary: "The {{ $labels.queue }} queue holds messages, and none is finished."}

      - alert: OutboxStuck
        expr: max(min_over_time(assay_outbox_messages[2m])) > 0
        for: 3m
        labels: {severity: page}
        annotations: {summary: Committed messages are not reaching NATS.}

      - alert: DeadLetters
        expr: max(assay_dead_letters) > 0
        for: 1m
        labels: {severity: ticket}
        annotations: {summary: Messages have been set aside for an operator.}

      - alert: BacklogGrowing
        expr: |
          max(assay_runs{phase="queued"}) > 100
          and
          max(assay_runs{phase="queued"}) > max(assay_runs{phase="queued"} offset 15m)
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: Runs arrive faster than they finish.}

      - alert: ApiRefusing
        expr: sum(rate(assay_http_requests_total{status="429"}[10m])) / sum(rate(assay_http_requests_total[10m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: The API answers over 5% of requests with 429.}

      - alert: ModelUnavailable
        expr: max by (gen_ai_request_model) (max_over_time(assay_llm_breaker_open[2m])) == 1
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "The gateway keeps suspending {{ $labels.gen_ai_request_model }}."}
