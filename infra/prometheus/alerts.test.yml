# For `promtool test rules`. Each alert is shown silent and firing.
rule_files: [alerts.yml]

tests:
  - name: a burst of errors pages, and the page ends soon after it
    interval: 1m
    input_series:
      - {series: 'assay_http_requests_total{status="200"}', values: 0+1000x120}
      - {series: 'assay_http_requests_total{status="503"}', values: 0x60 500+500x9 5000x50}
    alert_rule_test:
      - {alertname: ApiFailing, eval_time: 60m}
      - alertname: ApiFailing
        eval_time: 68m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: The API is spending its error budget fast.}
      - {alertname: ApiFailing, eval_time: 77m}

  - name: a trickle of errors is a ticket and no page
    interval: 1m
    input_series:
      - {series: 'assay_http_requests_total{status="200"}', values: 0+1000x90}
      - {series: 'assay_http_requests_total{status="500"}', values: 0+3x90}
    alert_rule_test:
      - {alertname: ApiFailing, eval_time: 90m}
      - {alertname: ApiErrorBudget, eval_time: 50m}
      - alertname: ApiErrorBudget
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: The API fails more often than its objective allows.}

  - name: refusals are not errors
    interval: 1m
    input_series:
      - {series: 'assay_http_requests_total{status="200"}', values: 0+1000x90}
      - {series: 'assay_http_requests_total{status="429"}', values: 0+10x30 500+200x59}
    alert_rule_test:
      - {alertname: ApiFailing, eval_time: 90m}
      - {alertname: ApiErrorBudget, eval_time: 90m}
      - {alertname: ApiRefusing, eval_time: 30m}
      - alertname: ApiRefusing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: The API answers over 5% of requests with 429.}

  - name: slow reads count, and slow uploads do not
    interval: 1m
    input_series:
      - {series: 'assay_http_request_duration_seconds_count{method="POST"}', values: 0+100x60}
      - {series: 'assay_http_request_duration_seconds_bucket{method="POST", le="0.5"}', values: 0x60}
      - {series: 'assay_http_request_duration_seconds_count{method="GET"}', values: 0+100x60}
      - {series: 'assay_http_request_duration_seconds_bucket{method="GET", le="0.5"}', values: 0+100x30 3090+90x29}
    alert_rule_test:
      - {alertname: ApiSlow, eval_time: 30m}
      - alertname: ApiSlow
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: Over 1% of reads take more than half a second.}

  - name: the queues that wait are named, however their bounds are written
    interval: 1m
    input_series:
      - {series: 'assay_message_wait_seconds_count{queue="jobs"}', values: 0+100x30}
      - {series: 'assay_message_wait_seconds_bucket{queue="jobs", le="30"}', values: 0+80x30}
      - {series: 'assay_message_wait_seconds_bucket{queue="jobs", le="300"}', values: 0+100x30}
      - {series: 'assay_message_wait_seconds_count{queue="llm"}', values: 0+100x30}
      - {series: 'assay_message_wait_seconds_bucket{queue="llm", le="30.0"}', values: 0+80x30}
      - {series: 'assay_message_wait_seconds_count{queue="plan"}', values: 0+100x30}
      - {series: 'assay_message_wait_seconds_bucket{queue="plan", le="30"}', values: 0+99x30}
    alert_rule_test:
      - alertname: WorkWaits
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: ticket, queue: jobs}
            exp_annotations: {summary: Over 5% of the jobs queue waits more than 30 seconds for a worker.}
          - exp_labels: {severity: ticket, queue: llm}
            exp_annotations: {summary: Over 5% of the llm queue waits more than 30 seconds for a worker.}

  - name: two failed runs are no alert, and twenty are
    interval: 1m
    input_series:
      - {series: 'assay_runs_ended_total{status="published"}', values: 0x5 10x55}
      - {series: 'assay_runs_ended_total{status="failed"}', values: 0x5 2x25 20x30}
    alert_rule_test:
      - {alertname: RunsFailing, eval_time: 30m}
      - alertname: RunsFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: Over 5% of the last hour's runs failed.}

  - name: a service is down when its last replica fails or vanishes
    interval: 1m
    input_series:
      - {series: 'up{job="assay", service="api", instance="a"}', values: 1x5 0x15}
      - {series: 'up{job="assay", service="api", instance="b"}', values: 1x20}
      - {series: 'up{job="assay", service="eda", instance="c"}', values: 1x5 0x15}
      - {series: 'up{job="assay", service="approval", instance="d"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: ServiceDown, eval_time: 7m}
      - alertname: ServiceDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: page, service: eda}
            exp_annotations: {summary: No replica of eda is running.}
          - exp_labels: {severity: page, service: approval}
            exp_annotations: {summary: No replica of approval is running.}

  - name: a server's restart is no alert, and an outage is, even for one replica
    interval: 1m
    input_series:
      - {series: 'assay_server_reachable{server="nats", instance="a"}', values: 1x8 0 0}
      - {series: 'assay_server_reachable{server="database", instance="a"}', values: 1x5 0x4}
      - {series: 'assay_server_reachable{server="database", instance="b"}', values: 1x10}
    alert_rule_test:
      - alertname: ServerUnreachable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, server: database}
            exp_annotations: {summary: A replica cannot reach its database server.}

  - name: a busy queue and a long stage are not stalled
    interval: 1m
    input_series:
      - {series: 'assay_queue_messages{queue="commands"}', values: 5x10}
      - {series: 'assay_messages_total{queue="commands", result="done"}', values: 0+50x10}
      - {series: 'assay_queue_messages{queue="model"}', values: 1x10}
      - {series: 'assay_queue_messages{queue="signals"}', values: 5x10}
      - {series: 'assay_messages_total{queue="signals", result="done"}', values: 70x10}
      - {series: 'assay_messages_total{queue="signals", result="again"}', values: 0+5x10}
    alert_rule_test:
      - alertname: QueueStalled
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, queue: signals}
            exp_annotations: {summary: "The signals queue holds messages, and none is finished."}

  - name: an outbox that empties now and then is not stuck
    interval: 1m
    input_series:
      - {series: assay_outbox_messages, values: 3 0 2 0 4 0 1 0 5+5x10}
    alert_rule_test:
      - {alertname: OutboxStuck, eval_time: 8m}
      - alertname: OutboxStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: Committed messages are not reaching NATS.}

  - name: dead letters are one alert, however many orchestrators count them
    interval: 1m
    input_series:
      - {series: 'assay_dead_letters{instance="a"}', values: 0x5 1x5 0x5}
      - {series: 'assay_dead_letters{instance="b"}', values: 0x5 1x5 0x5}
    alert_rule_test:
      - alertname: DeadLetters
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: Messages have been set aside for an operator.}
      - {alertname: DeadLetters, eval_time: 14m}

  - name: a backlog alerts while it grows, and not while it drains
    interval: 1m
    input_series:
      - {series: 'assay_runs{phase="queued"}', values: 0+20x60 1190-10x60}
    alert_rule_test:
      - alertname: BacklogGrowing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: Runs arrive faster than they finish.}
      - {alertname: BacklogGrowing, eval_time: 90m}

  - name: a breaker that opens once is no alert
    interval: 1m
    input_series:
      - {series: 'assay_llm_breaker_open{gen_ai_request_model="brief"}', values: 0x10 1 0x10}
      - {series: 'assay_llm_breaker_open{gen_ai_request_model="broken"}', values: 1x5 0 1x14}
    alert_rule_test:
      - alertname: ModelUnavailable
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: ticket, gen_ai_request_model: broken}
            exp_annotations: {summary: The gateway keeps suspending broken.}
