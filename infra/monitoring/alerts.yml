groups:
  - name: cellwright
    rules:
      - alert: CellwrightReplicaDown
        expr: up{job="cellwright"} == 0
        for: 2m
        annotations: { summary: "{{ $labels.instance }} does not answer." }
      - alert: CellwrightStoreDown
        expr: max by (store) (cellwright_store_up) == 0
        for: 1m
        annotations: { summary: "No replica reaches {{ $labels.store }}." }
      - alert: CellwrightNodeSilent
        expr: min by (node) (cellwright_node_silent_seconds) > 30
        annotations: { summary: "{{ $labels.node }} is silent. If it is gone, run `cellwright fleet remove --revoke`." }
      - alert: CellwrightNearlyFull
        expr: max by (region) (cellwright_fleet_load) > 0.85
        for: 10m
        annotations: { summary: "Over 85% of a region's capacity is in use. Add a node there." }
      - alert: CellwrightErrors
        expr: sum(rate(cellwright_requests_total{status=~"5.."}[5m])) > 0.02 * sum(rate(cellwright_requests_total[5m]))
        for: 5m
        annotations: { summary: "Over 2% of replies are server errors." }
      - alert: CellwrightJobsStalled
        expr: max by (kind) (cellwright_tasks_unstarted) > 0
        for: 5m
        annotations: { summary: "No worker takes {{ $labels.kind }} tasks." }
      - alert: CellwrightJobsFailing
        expr: max by (kind) (cellwright_tasks_failing) > 0
        for: 15m
        annotations: { summary: "{{ $labels.kind }} tasks keep failing. The workers' log says why." }
